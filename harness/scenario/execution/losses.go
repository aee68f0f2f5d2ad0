package execution

import (
	"fmt"
	"slices"
)

// recordUnexpectedLosses records each load that lost data, unless a `lost` line has that count. In a repeated block,
// the line applies to every round.
func (e *execution) recordUnexpectedLosses() {
	expectedCounts := map[*task]int64{}
	for _, result := range e.stepResults {
		if result != nil && result.expected.LostCount != nil {
			expectedCounts[result.task] = *result.expected.LostCount
		}
	}
	for i, result := range e.stepResults {
		step := &e.plan.Steps[i]
		if result == nil || step.Action == nil {
			continue
		}
		counts := result.task.roundLostCounts
		if index := slices.IndexFunc(counts, func(count int64) bool { return count != expectedCounts[result.task] }); index >= 0 {
			e.t.AddUnexpectedLoss(fmt.Sprintf("%s: the load lost %d of its values or rows, and no expect block has `lost %[2]d`",
				e.formatLocation(step.Line), counts[index]))
		}
	}
}
