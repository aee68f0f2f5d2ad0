package driver

import (
	"idlab/harness/dbresult"
	"idlab/harness/i18n"
	"idlab/harness/record"
)

// TranscriptSyntax is an engine's support for posts that paste a session of its command-line client.
type TranscriptSyntax struct {
	// HasPrompt reports whether a code block contains the client's prompt.
	HasPrompt func(content string) bool
	// NewParser returns the parser for the blocks of one file, which it receives in order.
	NewParser func() TranscriptParser
}

// TranscriptParser converts a post's code blocks to exchanges.
type TranscriptParser interface {
	// AddUnexecutedText receives the prose and the other code blocks, which may describe a step that no transcript shows.
	// hasRestartBlock is set if the file restarts the server itself.
	AddUnexecutedText(firstLine int, text string, hasRestartBlock bool)
	// ParseBlock parses a transcript, or a block of statements that has no prompt. Block.Line is the line before its content.
	ParseBlock(Block) []Exchange
}

// Exchange is a statement of a post, and the output that the post shows for it.
type Exchange struct {
	Call
	// PastedOutput is empty if the post omits it.
	PastedOutput string
	// CompareOutput must be called once for each exchange that ran, in order, after Driver.CloseSessions.
	// skipReason is that of Driver.GetSkipReason.
	CompareOutput func(session Session, result dbresult.Result, skipReason string) Comparison
}

// Comparison is the result of comparing an exchange's pasted output with the server's result.
type Comparison struct {
	Verdict record.Verdict
	// Expected and Actual describe the first difference, unless the verdict is confirmed.
	Expected, Actual string
	// Reason states why a difference is inconclusive.
	Reason i18n.Message
}
