package datastore

import (
	"context"
	"errors"
	"slices"
	"sync"

	"idlab/harness/lab"
)

// Pool leases emulators. Each has one user at a time, because its ID counter can be process-wide.
type Pool struct {
	config lab.PoolConfig

	mu            sync.Mutex
	idleEmulators []*Emulator
}

// AcquireLease implements lab.Pool. OpenDatabase later acquires one emulator for each database.
func (p *Pool) AcquireLease(*lab.T) lab.Lease { return &emulatorLease{pool: p} }

// DescribeInstallation implements lab.Pool.
func (p *Pool) DescribeInstallation(ctx context.Context, server lab.Server) (string, error) {
	config, err := findEmulatorConfig(server.Name)
	if err != nil {
		return "", err
	}
	return p.config.Backend.DescribeInstallation(ctx, config.newServerSpec())
}

// AcquireEmulator returns an empty emulator for the named server.
func (p *Pool) AcquireEmulator(ctx context.Context, name string) (*Emulator, error) {
	if emulator := p.popIdleEmulator(name); emulator != nil {
		if emulator.Reset(ctx) == nil {
			return emulator, nil
		}
		if err := emulator.Close(); err != nil {
			return nil, err
		}
	}
	return StartEmulator(ctx, p.config.Backend, name)
}

func (p *Pool) popIdleEmulator(name string) *Emulator {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idleEmulators, func(emulator *Emulator) bool { return emulator.config.name == name })
	if i < 0 {
		return nil
	}
	emulator := p.idleEmulators[i]
	p.idleEmulators = slices.Delete(p.idleEmulators, i, i+1)
	return emulator
}

// ReleaseEmulator returns an emulator to the pool.
func (p *Pool) ReleaseEmulator(emulator *Emulator) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idleEmulators = append(p.idleEmulators, emulator)
}

// StopServers implements lab.Pool.
func (p *Pool) StopServers() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, emulator := range p.idleEmulators {
		err = errors.Join(err, emulator.Close())
	}
	p.idleEmulators = nil
	return err
}

// emulatorLease implements lab.Lease. It holds no emulator itself.
type emulatorLease struct{ pool *Pool }

func (*emulatorLease) GetLanguage() string                  { return "go" }
func (*emulatorLease) NormalizeText(text string) string     { return text }
func (*emulatorLease) RedactText(text string) string        { return text }
func (*emulatorLease) GetUnmetRequirement() (reason string) { return "" }
func (*emulatorLease) GetSkipReason(error) (reason string)  { return "" }
