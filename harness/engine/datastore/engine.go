// Package datastore is the engine for Cloud Datastore. It runs Google's two emulators and its App Engine stub, and provides each experiment's
// databases.
package datastore

import (
	"fmt"

	"idlab/harness/engine/datastore/appengine"

	"idlab/harness/i18n"
	"idlab/harness/lab"
	"idlab/harness/sandbox"
)

// EngineName is the name of the engine and of its experiment group.
const EngineName = "datastore"

// Engine runs experiments on the emulators.
var Engine = lab.Engine{
	Name: EngineName, Servers: listServers(),
	NewPool:          func(config lab.PoolConfig) lab.Pool { return &Pool{config: config} },
	NewExternalFlags: func() lab.ExternalFlags { return &externalFlags{} },
}

// ExternalServer represents the databases that the user names with --datastore.
var ExternalServer = lab.Server{
	Name: "external-datastore", Title: i18n.Message{English: "your own databases", Japanese: "お使いのデータベース"}, Engine: EngineName, IsExternal: true,
}

// emulatorConfig is an emulator, or the App Engine stub, with the options that select its initial ID policy.
type emulatorConfig struct {
	name   string
	title  i18n.Message
	policy Policy
	// distribution is nil for the App Engine stub.
	distribution *distribution
	options      []string
}

var emulatorConfigs = []emulatorConfig{
	{
		name:   "firestore-scattered",
		title:  i18n.Message{English: "the Firestore emulator", Japanese: "Firestore エミュレータ"},
		policy: PolicyScattered, distribution: &firestoreEmulator, options: []string{"--database-mode=datastore-mode"},
	},
	{
		name:   "datastore-legacy",
		title:  i18n.Message{English: "the Datastore emulator (sequential)", Japanese: "Datastore エミュレータ（連番）"},
		policy: PolicyLegacy, distribution: &datastoreEmulator, options: []string{"--testing", "--auto_id_policy=SEQUENTIAL"},
	},
	{
		name:   "datastore-scattered",
		title:  i18n.Message{English: "the Datastore emulator (scattered)", Japanese: "Datastore エミュレータ（分散）"},
		policy: PolicyScattered, distribution: &datastoreEmulator, options: []string{"--testing", "--auto_id_policy=SCATTERED"},
	},
	{
		name:   "appengine-legacy",
		title:  i18n.Message{English: "the App Engine stub (sequential)", Japanese: "App Engine スタブ（連番）"},
		policy: PolicyLegacy, options: []string{"auto_id_policy=sequential"},
	},
	{
		name:   "appengine-scattered",
		title:  i18n.Message{English: "the App Engine stub (scattered)", Japanese: "App Engine スタブ（分散）"},
		policy: PolicyScattered, options: []string{"auto_id_policy=scattered"},
	},
}

func (c emulatorConfig) isAppEngineStub() bool { return c.distribution == nil }

// HasCloudAPI reports whether server implements the API of the Cloud client. The App Engine stub does not.
func HasCloudAPI(server lab.Server) bool {
	config, err := findEmulatorConfig(server.Name)
	return err != nil || !config.isAppEngineStub()
}

const sdkRepository = "gcr.io/google.com/cloudsdktool/google-cloud-cli"

// Google deletes a versioned image a year after its release. The unversioned tag always exists.
var sdkImage = sandbox.Image{Name: sdkRepository + ":573.0.0-emulators", FallbackName: sdkRepository + ":emulators"}

func (c emulatorConfig) newServerSpec() sandbox.ServerSpec {
	if c.isAppEngineStub() {
		return appengine.NewStubSpec(c.name)
	}
	return sandbox.ServerSpec{
		Name:             c.name,
		Image:            sdkImage,
		ImageLayout:      sandbox.Layout{Directory: "/tmp", ServerProgram: "java", InstallRoot: "/google-cloud-sdk"},
		LocatePrograms:   c.distribution.locatePrograms,
		DescribePrograms: c.distribution.describePrograms,
	}
}

func findEmulatorConfig(name string) (emulatorConfig, error) {
	for _, config := range emulatorConfigs {
		if config.name == name {
			return config, nil
		}
	}
	return emulatorConfig{}, fmt.Errorf("unknown Datastore server %q", name)
}

func listServers() (servers []lab.Server) {
	for _, config := range emulatorConfigs {
		servers = append(servers, lab.Server{Name: config.name, Title: config.title, Engine: EngineName, IsDefault: !config.isAppEngineStub()})
	}
	return append(servers, ExternalServer)
}
