package pagetemplate

import "text/template"

// GetParsedTemplate exposes the parse trees and the function map to the external tests.
func (t *Template) GetParsedTemplate() (*template.Template, template.FuncMap) {
	return t.parts, t.newFuncMap()
}
