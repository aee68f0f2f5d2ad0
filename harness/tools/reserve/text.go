package reserve

import (
	"fmt"

	datastoreaudit "idlab/harness/tools/audit/datastore"
	"idlab/harness/units"
)

// productionCaveat follows a successful reservation. docs/your-datastore.md gives its source.
const productionCaveat = "Keep a bounded retry around Put, and use an insert after AllocateIDs: production has collided " +
	"after a restore that should have reserved every key (see docs/your-datastore.md)."

func (r *Result) String() string {
	keys := units.FormatQuantity(r.ReservedCount, "key") + " in " + r.DescribeScope()
	var headline string
	switch {
	case r.KeysChanged:
		headline = fmt.Sprintf("Not confirmed. The server accepted %s, but entities were added or deleted during the run.\n"+
			"Wait until the copy has finished and nothing else writes, then run the command again.", keys)
	case r.Total.Entities == 0:
		headline = "Nothing was reserved: no entity was found. Check the names that you gave."
	case r.DryRun:
		headline = fmt.Sprintf("Would reserve %s. This dry run reserved nothing.", keys)
	case r.ReservedCount == 0:
		headline = fmt.Sprintf("Nothing needs reserving in %s: no stored ID is one that the allocator will reach.", r.DescribeScope())
	case r.Verdict == datastoreaudit.VerdictCollision:
		headline = fmt.Sprintf("Still at risk. The server accepted %s, but %s\n"+
			"Either it ignores reservations, as the Datastore emulator does, or entities are still being copied in.",
			keys, r.DescribeCollisions())
	case r.DescribeIDsAhead() != "":
		headline = fmt.Sprintf("Not confirmed. The server accepted %s and new IDs were free, but %s\n"+
			"Production may skip reserved IDs when it reaches them. The Datastore emulator ignores reservations.",
			keys, r.DescribeIDsAhead())
	case r.DescribeHiddenCounter() != "":
		headline = fmt.Sprintf("Not confirmed. The server accepted %s and new IDs were free, but %s",
			keys, r.DescribeHiddenCounter())
	default:
		headline = fmt.Sprintf("Reserved %s. New IDs were free, and no stored ID lies ahead of the allocator.\n%s", keys, productionCaveat)
	}
	return headline + "\n" + r.FormatDetails()
}
