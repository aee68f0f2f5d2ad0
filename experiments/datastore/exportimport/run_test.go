package exportimport

import (
	"testing"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/labtest/verdicttest"
	"idlab/harness/record"
)

func TestRunOnEachEmulator(t *testing.T) {
	labtest.RunOnEachServer(t, "datastore", func(t *testing.T, name string) {
		if !Experiment.SupportsServer(labtest.GetServer(t, name)) {
			return
		}
		r := labtest.RunExperiment(t, Experiment, name, "entities=2")
		expectedD6 := "refuted, control passed"
		if Experiment.ServerChanges[0].AppliesTo(r.Server) {
			expectedD6 = labtest.ConfirmedWithControl
		}
		labtest.AssertRecord(t, r, labtest.Expected{
			"D6": expectedD6, "import-overwrites": labtest.ConfirmedWithControl, "same_project.imported": "2", "control.imported": "2",
		})
		assert.Contains(t, labtest.RenderPage(t, Experiment, r), "We exported 2 entities")
	})
}

func TestEvaluateClaimsReturnsEachVerdict(t *testing.T) {
	reservesIDs := Observation{EntityCount: 30, SameProject: ImportResult{ImportedCount: 30}, Control: ImportResult{ImportedCount: 30}}
	verdicttest.AssertVerdict(t, reservesIDs, "D6", record.Confirmed)
	verdicttest.AssertVerdict(t, reservesIDs, "import-overwrites", record.Refuted)

	importsNothing := reservesIDs
	importsNothing.SameProject.ImportedCount = 0
	verdicttest.AssertVerdict(t, importsNothing, "D6", record.Inconclusive)

	overwritesAll := reservesIDs
	overwritesAll.Control.OverwrittenCount, overwritesAll.WrittenBeforeImport.LostCount, overwritesAll.WrittenBeforeImport.ControlLostCount = 30, 1, 1
	verdicttest.AssertVerdict(t, overwritesAll, "D6", record.Inconclusive)
	verdicttest.AssertVerdict(t, overwritesAll, "import-overwrites", record.Inconclusive)
}
