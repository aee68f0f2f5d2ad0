package datastore

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/types/known/emptypb"
)

// Policy is the way in which a server chooses the ID of an entity that is written with an incomplete key.
type Policy string

// The ID policies. No local server has production's legacy allocator; sequential IDs stand in for it.
const (
	PolicyLegacy    Policy = "legacy"
	PolicyScattered Policy = "scattered"
)

// getServerName returns the name that the emulator and the stub have for the policy.
func (p Policy) getServerName() string {
	if p == PolicyLegacy {
		return "sequential"
	}
	return string(p)
}

// SupportsPolicy reports whether SetPolicy can select policy.
func (e *Emulator) SupportsPolicy(policy Policy) bool {
	return policy == e.config.policy || e.config.distribution != &firestoreEmulator
}

// SetPolicy changes the ID policy, until the next Reset or Restart. It changes no counter.
func (e *Emulator) SetPolicy(ctx context.Context, policy Policy) (err error) {
	switch {
	case policy == e.policy:
	case !e.SupportsPolicy(policy):
		err = fmt.Errorf("%s does not support the %s policy", e.config.name, policy)
	case e.config.isAppEngineStub():
		err = e.postJSON(ctx, "/policy/"+policy.getServerName(), nil)
	default:
		err = e.updateEmulatorConfig(ctx, policy)
	}
	if err == nil {
		e.policy = policy
	}
	return err
}

// updateEmulatorConfig calls the Datastore emulator's configuration service, for which no Go types are published.
func (e *Emulator) updateEmulatorConfig(ctx context.Context, policy Policy) error {
	enumValue := map[Policy]byte{PolicyLegacy: 1, PolicyScattered: 2}[policy]
	request := &emptypb.Empty{}
	// UpdateConfigRequest{config: {job_policy: {force_strong_consistency: true}, id_allocation_policy: {policy: enumValue}}}
	request.ProtoReflect().SetUnknown([]byte{0x0a, 8, 0x0a, 2, 0x10, 1, 0x12, 2, 0x08, enumValue})
	return e.conn.Invoke(ctx, "/google.datastore.emulator.config.v1.EmulatorConfig/UpdateConfig", request, &emptypb.Empty{})
}
