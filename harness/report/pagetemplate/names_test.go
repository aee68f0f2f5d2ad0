package pagetemplate_test

import (
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"text/template"
	"text/template/parse"

	"idlab/experiments"
	"idlab/harness/i18n"
	"idlab/harness/lab"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/report/pagetemplate"
)

// The compiler does not see the Go names in a template, and text/template resolves a name only when
// its branch runs. These tests resolve the names of every branch by reflection.

// staticType is the type of a template expression. The zero value is an unknown type.
type staticType struct {
	reflect.Type
	// observation is the observation type of the experiment, if the value is one or more of its groups.
	observation reflect.Type
}

// scope has the types of the variables, and that of the dot under ".".
type scope map[string]staticType

// nameResolver type-checks one template file.
type nameResolver struct {
	template         *template.Template
	functions        template.FuncMap
	observationTypes map[string]reflect.Type
	checkedParts     map[string]bool
	nameCount        int
	problems         []string
}

var groupType = reflect.TypeFor[*pagetemplate.Group]()

func (r *nameResolver) addProblem(node parse.Node, format string, args ...any) {
	location, _ := r.template.ErrorContext(node)
	r.problems = append(r.problems, location+": "+fmt.Sprintf(format, args...))
}

func (r *nameResolver) checkPart(name string, dot staticType) {
	r.checkedParts[name] = true
	r.checkList(r.template.Lookup(name).Root, scope{".": dot, "$": dot})
}

func (r *nameResolver) checkList(list *parse.ListNode, variables scope) {
	if list == nil {
		return
	}
	variables = maps.Clone(variables)
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			r.resolvePipeline(node.Pipe, variables)
		case *parse.IfNode:
			r.checkBranch(&node.BranchNode, variables)
		case *parse.WithNode:
			r.checkBranch(&node.BranchNode, variables)
		case *parse.RangeNode:
			r.checkBranch(&node.BranchNode, variables)
		case *parse.TemplateNode:
			r.checkPart(node.Name, r.resolvePipeline(node.Pipe, variables))
		}
	}
}

func (r *nameResolver) checkBranch(branch *parse.BranchNode, variables scope) {
	variables = maps.Clone(variables)
	value := r.resolvePipeline(branch.Pipe, variables)
	r.checkList(branch.ElseList, variables)
	if branch.NodeType == parse.NodeRange {
		value = getElementType(value)
		for i, variable := range slices.Backward(branch.Pipe.Decl) {
			variables[variable.Ident[0]] = staticType{}
			if i == len(branch.Pipe.Decl)-1 {
				variables[variable.Ident[0]] = value
			}
		}
	}
	if branch.NodeType != parse.NodeIf {
		variables["."] = value
	}
	r.checkList(branch.List, variables)
}

func getElementType(container staticType) staticType {
	if container.Type == nil || !slices.Contains([]reflect.Kind{reflect.Slice, reflect.Array, reflect.Map}, container.Kind()) {
		return staticType{}
	}
	return staticType{container.Elem(), container.observation}
}

func (r *nameResolver) resolvePipeline(pipeline *parse.PipeNode, variables scope) (result staticType) {
	if pipeline == nil {
		return staticType{}
	}
	for _, command := range pipeline.Cmds {
		result = r.resolveCall(command.Args[0], command.Args[1:], variables)
	}
	for _, variable := range pipeline.Decl {
		variables[variable.Ident[0]] = result
	}
	return result
}

func (r *nameResolver) resolveCall(callee parse.Node, arguments []parse.Node, variables scope) staticType {
	var argumentTypes []staticType
	for _, argument := range arguments {
		argumentTypes = append(argumentTypes, r.resolveCall(argument, nil, variables))
	}
	switch node := callee.(type) {
	case *parse.DotNode:
		return variables["."]
	case *parse.PipeNode:
		return r.resolvePipeline(node, variables)
	case *parse.FieldNode:
		return r.resolvePath(node, variables["."], node.Ident, arguments)
	case *parse.VariableNode:
		return r.resolvePath(node, variables[node.Ident[0]], node.Ident[1:], arguments)
	case *parse.ChainNode:
		return r.resolvePath(node, r.resolveCall(node.Node, nil, variables), node.Field, arguments)
	case *parse.IdentifierNode:
		return r.resolveFunction(node, listStringArguments(arguments), argumentTypes)
	}
	return staticType{}
}

func listStringArguments(arguments []parse.Node) (texts []string) {
	for _, argument := range arguments {
		if literal, isString := argument.(*parse.StringNode); isString {
			texts = append(texts, literal.Text)
		}
	}
	return texts
}

func (r *nameResolver) resolveFunction(function *parse.IdentifierNode, literals []string, arguments []staticType) staticType {
	switch function.Ident {
	case "experiment":
		if r.observationTypes[literals[0]] == nil {
			r.addProblem(function, "no experiment with an observation is named %q", literals[0])
		}
		return staticType{groupType, r.observationTypes[literals[0]]}
	case "table":
		if r.template.Lookup("rows "+literals[0]) == nil {
			r.addProblem(function, "no part is named %q", "rows "+literals[0])
		} else {
			r.checkPart("rows "+literals[0], staticType{Type: arguments[2].observation})
		}
	case "index":
		return getElementType(arguments[0])
	case "slice", "or":
		return arguments[0]
	case "and":
		return arguments[len(arguments)-1]
	}
	if implementation, isCustom := r.functions[function.Ident]; isCustom {
		return staticType{Type: reflect.TypeOf(implementation).Out(0)}
	}
	return staticType{}
}

func (r *nameResolver) resolvePath(node parse.Node, value staticType, names []string, arguments []parse.Node) staticType {
	for _, name := range names {
		r.nameCount++
		member, exists := findMemberType(value.Type, name)
		if !exists {
			r.addProblem(node, "type %v has no field or method %s", value.Type, name)
			return staticType{}
		}
		if value.Type == groupType {
			r.checkPathArguments(node, value.observation, name, listStringArguments(arguments))
		}
		if member == reflect.TypeFor[lab.Observation]() {
			member = value.observation
		}
		value.Type = member
	}
	return value
}

// checkPathArguments resolves the quoted paths, such as "Batch.ErrorCode", that some methods of Group take.
func (r *nameResolver) checkPathArguments(node parse.Node, observation reflect.Type, method string, paths []string) {
	switch method {
	case "FilterByField", "ExcludeByField":
		paths = paths[:1]
	case "GroupByFields":
	default:
		return
	}
	for _, path := range paths {
		r.resolvePath(node, staticType{Type: observation}, strings.Split(path, "."), nil)
	}
}

// findMemberType returns the type of an exported field, of a method's first result, or of a map's values.
func findMemberType(owner reflect.Type, name string) (member reflect.Type, exists bool) {
	if owner == nil {
		return nil, false
	}
	if method, isMethod := owner.MethodByName(name); isMethod {
		return method.Type.Out(0), true
	}
	switch owner.Kind() {
	case reflect.Pointer:
		return findMemberType(owner.Elem(), name)
	case reflect.Map:
		return owner.Elem(), true
	case reflect.Struct:
		field, isField := owner.FieldByName(name)
		return field.Type, isField && field.IsExported()
	}
	return nil, false
}

func parseFile(t *testing.T, files fs.FS, name string, language i18n.Language) *pagetemplate.Template {
	t.Helper()
	page, err := pagetemplate.ParseFile(files, name, language)
	assert.NoError(t, err)
	return page
}

// resolveNames checks every part of page. observation is nil for a story or a scenario.
func resolveNames(t *testing.T, page *pagetemplate.Template, observation reflect.Type) *nameResolver {
	t.Helper()
	resolver := &nameResolver{observationTypes: map[string]reflect.Type{}, checkedParts: map[string]bool{}}
	resolver.template, resolver.functions = page.GetParsedTemplate()
	for _, experiment := range loadTypedExperiments(t) {
		resolver.observationTypes[experiment.Name] = getDefinition(experiment).ObservationType
	}
	for _, part := range page.ListParts() {
		switch {
		case strings.HasPrefix(part, "cell "):
			resolver.checkPart(part, staticType{Type: observation})
		case !strings.HasPrefix(part, "rows "):
			resolver.checkPart(part, staticType{groupType, observation})
		}
	}
	for _, part := range page.ListParts() {
		if !resolver.checkedParts[part] {
			resolver.problems = append(resolver.problems, fmt.Sprintf("no table uses part %q", part))
		}
	}
	return resolver
}

func loadTypedExperiments(t *testing.T) []*lab.Experiment {
	t.Helper()
	catalog, err := experiments.ListAll()
	assert.NoError(t, err)
	return slices.DeleteFunc(catalog, func(e *lab.Experiment) bool { return getDefinition(e) == nil })
}

func getDefinition(experiment *lab.Experiment) *lab.TypedDefinition {
	definition, _ := experiment.AsTyped()
	return definition
}

func TestEveryNameInBuiltInTemplatesResolves(t *testing.T) {
	checkTemplate := func(owner string, files fs.FS, name string, observation reflect.Type) {
		for _, language := range i18n.Languages {
			resolver := resolveNames(t, parseFile(t, files, name, language), observation)
			for _, problem := range resolver.problems {
				t.Errorf("%s: %s", owner, problem)
			}
			if resolver.nameCount == 0 {
				t.Errorf("%s: found no name in %s.%s.md", owner, name, language)
			}
		}
	}
	stories := map[*lab.Story]bool{}
	for _, experiment := range loadTypedExperiments(t) {
		checkTemplate(experiment.Name, getDefinition(experiment).Pages, "page", getDefinition(experiment).ObservationType)
		stories[experiment.Story] = true
	}
	for story := range stories {
		checkTemplate(story.Name, story.Pages, "story", nil)
	}
}

func TestEveryNameInBuiltInScenarioProseResolves(t *testing.T) {
	catalog, err := experiments.ListAll()
	assert.NoError(t, err)
	nameCount := 0
	for _, experiment := range catalog {
		scenario, isScenario := experiment.AsScenario()
		if !isScenario || scenario.LoadTranslation == nil {
			continue
		}
		translation, err := scenario.LoadTranslation()
		assert.NoError(t, err)
		for _, document := range []*record.Document{scenario.Document, translation} {
			prose, err := pagetemplate.ParseProse(document.Segments, document.Language)
			assert.NoError(t, err)
			resolver := resolveNames(t, prose, nil)
			nameCount += resolver.nameCount
			for _, problem := range resolver.problems {
				t.Errorf("%s (%s): %s", experiment.Name, document.Language, problem)
			}
		}
	}
	if nameCount == 0 {
		t.Error("expected names in the prose of the scenarios, got none")
	}
}

func TestUnknownNameInUnexecutedBranchIsReported(t *testing.T) {
	type batch struct{ RowCount int }
	type observation struct{ Batches []batch }
	for _, source := range []string{
		`{{.Misspelled}}`,
		`{{.GetObservation.Misspelled}}`,
		`{{range $i, $batch := .GetObservation.Batches}}{{$batch.Misspelled}}{{end}}`,
		`{{with .FilterByField "Misspelled"}}{{end}}`,
		`{{range .GroupByFields "Batches" "Misspelled"}}{{end}}`,
		`{{count (index .GetObservation.Batches 0).Misspelled}}`,
		`{{experiment "Misspelled"}}`,
		"{{table \"t\" \"\" .}}{{end}}\n=== rows t\n{{if false}}{{.Misspelled}}",
	} {
		files := fstest.MapFS{"page.en.md": {Data: []byte("=== body\nText {{if false}}" + source + "{{end}} text.\n")}}
		problems := resolveNames(t, parseFile(t, files, "page", i18n.English), reflect.TypeFor[observation]()).problems
		if len(problems) != 1 || !strings.Contains(problems[0], "Misspelled") {
			t.Errorf("%s: expected one problem that names Misspelled, got %q", source, problems)
		}
	}
}
