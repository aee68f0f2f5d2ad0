package timedloads

import "testing"

func TestRandomKeysAreDistinctFixedWidthAndUnordered(t *testing.T) {
	const rows = 100_000
	usedKeys, ascendingCount := map[uint64]bool{}, 0
	for n := uint64(1); n <= rows; n++ {
		key := GenerateRandomKey(n)
		if usedKeys[key] || key>>62 != 1 {
			t.Fatalf("row %d: key %x is a duplicate or out of range", n, key)
		}
		usedKeys[key] = true
		if key > GenerateRandomKey(n-1) {
			ascendingCount++
		}
	}
	if ascendingCount < 0.4*rows || ascendingCount > 0.6*rows {
		t.Errorf("%d of %d keys exceed their predecessor, expected 40%% to 60%%", ascendingCount, rows)
	}
}

func TestFormatBytesUsesBinaryUnits(t *testing.T) {
	sizes := map[float64]string{6 << 20: "6 MB", 9e6: "8.58 MB", 256 << 20: "256 MB", 1 << 30: "1 GB", 48 << 30: "48 GB"}
	for byteCount, expected := range sizes {
		if actual := FormatBytes(byteCount); actual != expected {
			t.Errorf("%v bytes: got %s, expected %s", byteCount, actual, expected)
		}
	}
}
