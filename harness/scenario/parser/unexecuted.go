package parser

import (
	"regexp"
	"slices"
	"strings"
)

var (
	shellLanguages = []string{
		"sh", "bash", "zsh", "ksh", "csh", "tcsh", "fish", "shell", "shellscript", "shell-script", "shell-session", "shellsession",
		"shell_session", "sh-session", "bash-session", "console", "terminal", "powershell", "pwsh", "ps1", "bat", "batch", "cmd", "dos",
	}
	skipOrHidePattern = regexp.MustCompile(`(?i)[\s\x{3000}]+(?:skip|hide)\b`)
)

// parseUnexecutedBlock emits a code block in a language that no engine declares, and marks it as not executed.
func (p *parser) parseUnexecutedBlock(e element) {
	info := fenceInfo{isSkipped: e.hasFlag("skip"), isHidden: e.hasFlag("hide")}
	language := strings.ToLower(wordPattern.FindString(e.infoString))
	if slices.Contains(shellLanguages, language) && p.claimID != "" {
		if !info.isSkipped {
			p.addError(e.firstLine, "idlab does not run this %s block, so claim %s would be evaluated without it: "+
				"write its steps in SQL, or add `skip` if the claim does not depend on it", language, p.claimID)
		}
		// A reader would take a following expect block for the output of these commands.
		p.invalidateTargets(e, "")
	}
	if info.isSkipped || info.isHidden {
		p.consumeElement(e)
		p.emitBlock(e, info, displayBlock{infoString: skipOrHidePattern.ReplaceAllString(e.infoString, ""), content: e.content})
		return
	}
	p.emitProse(min(e.lastLine, len(p.lines)))
	if !e.isUnclosed {
		p.emitUnexecutedMarker(e)
	}
}
