package lab

import (
	"context"

	"idlab/harness/i18n"
)

// NoServer is the pseudo-server of an experiment that only analyzes embedded data.
var NoServer = Server{Name: "no-server", Title: i18n.Message{English: "the published data", Japanese: "公開データ"}, IsDefault: true}

// NoPool is the pool of NoServer.
var NoPool Pool = noopPool{}

// noopPool implements Pool and Lease without a server.
type noopPool struct{}

func (p noopPool) AcquireLease(t *T) Lease {
	t.RecordServer("none", "none", nil)
	return p
}

func (noopPool) DescribeInstallation(context.Context, Server) (string, error) { return "nothing", nil }
func (noopPool) StopServers() error                                           { return nil }
func (noopPool) GetLanguage() string                                          { return "text" }
func (noopPool) GetUnmetRequirement() string                                  { return "" }
func (noopPool) GetSkipReason(error) string                                   { return "" }
func (noopPool) NormalizeText(text string) string                             { return text }
func (noopPool) RedactText(text string) string                                { return text }
