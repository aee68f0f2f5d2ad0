package markdown

// The status icons. Each has the same meaning on every page, as does its colour in charts and on the terminal.
const (
	// IconSuccess marks a harmless result.
	IconSuccess = "✅"
	// IconWarning marks an error that leaves the data intact.
	IconWarning = "⚠️"
	// IconDanger marks data loss or corruption.
	IconDanger = "❌"
)
