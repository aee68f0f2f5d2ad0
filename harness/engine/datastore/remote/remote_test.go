package remote_test

import (
	"testing"

	"idlab/harness/engine/datastore/remote"
)

func TestParseTargetNames(t *testing.T) {
	for name, expected := range map[string]remote.Target{
		"shop-1":             {Project: "shop-1"},
		"shop-1/orders":      {Project: "shop-1", Database: "orders"},
		"shop-1/(default)":   {Project: "shop-1"},
		"example.com:shop/a": {Project: "example.com:shop", Database: "a"},
	} {
		actual, err := remote.ParseTarget(name, "")
		if err != nil || actual != expected {
			t.Errorf("%s: expected %+v, got %+v, %v", name, expected, actual, err)
		}
	}
	for _, name := range []string{"", "/a", "a/", "a/b/c", "a b", "*detect-project-id*", "--json", "a\n"} {
		if actual, err := remote.ParseTarget(name, ""); err == nil {
			t.Errorf("%q: expected an error, got %+v", name, actual)
		}
	}
}

func TestParseTargetEndpoints(t *testing.T) {
	for endpoint, isValid := range map[string]bool{
		"localhost:8081": true, "127.0.0.1:1": true, "[::1]:8081": true,
		"localhost": false, ":8081": false, "localhost:0": false, "localhost:70000": false,
		"http://localhost:8081": false, "unix:/a": false, "dns:///a:1": false, "localhost:8081/": false,
	} {
		_, err := remote.ParseTarget("shop", endpoint)
		if (err == nil) != isValid {
			t.Errorf("%q: expected valid: %t, got error %v", endpoint, isValid, err)
		}
	}
}
