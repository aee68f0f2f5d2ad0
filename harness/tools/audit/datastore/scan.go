package datastore

import (
	"context"
	"slices"
	"strings"
	"sync"

	"cloud.google.com/go/datastore"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	// pageSize bounds the keys in memory. A server may send a page in smaller batches.
	pageSize           = 5000
	maxConcurrentScans = 4
)

// ScanKeys counts the stored keys and passes them to visit one page at a time, never concurrently. The report has no
// verdict until CheckAllocator sets it.
func (a *Auditor) ScanKeys(ctx context.Context, visit func([]*datastore.Key) error) (*Report, error) {
	report := newReport(a.options)
	namespaces := sortDistinct(a.options.Namespaces)
	if namespaces == nil {
		listedNamespaces, listError, err := a.listNamespaces(ctx)
		if err != nil {
			return nil, err
		}
		namespaces, report.NamespaceListError = listedNamespaces, listError
	}
	kinds := sortDistinct(a.options.Kinds)
	if kinds == nil {
		kinds = []string{""} // a kindless query, which needs no list of kinds
	}

	var mutex sync.Mutex
	countAndVisitPage := func(page []*datastore.Key) error {
		mutex.Lock()
		defer mutex.Unlock()
		page = slices.DeleteFunc(page, isInternal)
		for _, key := range page {
			report.addKey(key)
		}
		a.options.OnProgress(report.Total.Entities)
		return visit(page)
	}
	scans, scanCtx := errgroup.WithContext(ctx)
	scans.SetLimit(maxConcurrentScans)
	for _, namespace := range namespaces {
		for _, kind := range kinds {
			scans.Go(func() error { return a.forEachPage(scanCtx, namespace, kind, countAndVisitPage) })
		}
	}
	if err := scans.Wait(); err != nil {
		return nil, err
	}
	report.finishScan(namespaces, a.options)
	return report, a.findEmptyNames(ctx, report)
}

// findEmptyNames records the requested names that contain no entity, so that a typo is not reported as safe.
func (a *Auditor) findEmptyNames(ctx context.Context, report *Report) error {
	for _, namespace := range sortDistinct(a.options.Namespaces) {
		name := FormatNamespace(namespace)
		if report.hasKind(func(k *Kind) bool { return k.Namespace == name }) {
			continue
		}
		// The namespace may contain other kinds than the scanned ones.
		anyKey, err := a.queryKeys(ctx, namespace, "", datastore.NewQuery("").Limit(1))
		if err != nil {
			return err
		}
		if len(anyKey) == 0 {
			report.NotFound = append(report.NotFound, "namespace "+name)
		}
	}
	for _, name := range report.OnlyKinds {
		if !report.hasKind(func(k *Kind) bool { return k.Kind == name && k.Entities > 0 }) {
			report.NotFound = append(report.NotFound, "kind "+formatKind(name))
		}
	}
	return nil
}

// listNamespaces returns only the default namespace, and the server's error, if the server does not list them.
func (a *Auditor) listNamespaces(ctx context.Context) (namespaces []string, listError string, err error) {
	err = a.forEachPage(ctx, "", namespaceKind, func(page []*datastore.Key) error {
		for _, key := range page {
			namespaces = append(namespaces, key.Name) // the default namespace has ID 1 and no name
		}
		return nil
	})
	switch status.Code(err) {
	case codes.InvalidArgument, codes.Unimplemented, codes.PermissionDenied:
		return []string{""}, err.Error(), nil
	default:
		return slices.DeleteFunc(namespaces, isInternalName), "", err
	}
}

const namespaceKind = "__namespace__"

// forEachPage continues after the last key instead of using a cursor, and stops only at an empty page, because the
// emulators' more_results field is unreliable.
func (a *Auditor) forEachPage(ctx context.Context, namespace, kind string, visit func([]*datastore.Key) error) error {
	firstPageQuery := datastore.NewQuery(kind).Order("__key__").Limit(pageSize)
	for query := firstPageQuery; ; {
		page, err := a.queryKeys(ctx, namespace, kind, query)
		if err != nil || len(page) == 0 {
			return err
		}
		query = firstPageQuery.FilterField("__key__", ">", page[len(page)-1])
		if err := visit(page); err != nil {
			return err
		}
	}
}

// queryKeys returns the first keys of query. It returns at least one unless the query has no results.
func (a *Auditor) queryKeys(ctx context.Context, namespace, kind string, query *datastore.Query) ([]*datastore.Key, error) {
	operation := "list the keys of namespace " + FormatNamespace(namespace)
	if kind == namespaceKind {
		operation = "list the namespaces"
	}
	var keys []*datastore.Key
	err := a.CallWithRetry(ctx, operation, func(ctx context.Context) (err error) {
		keys, err = a.client.GetAll(ctx, query.Namespace(namespace).KeysOnly(), nil)
		if len(keys) > 0 {
			return nil // keep the batches before the error; a persistent error recurs on the next page
		}
		return err
	})
	return keys, err
}

// isInternal reports whether a key belongs to Datastore itself, such as a statistic. Such keys cannot be reserved.
func isInternal(key *datastore.Key) bool {
	return key != nil && (isInternalName(key.Kind) || isInternal(key.Parent))
}

func isInternalName(name string) bool {
	return len(name) >= 4 && strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}

func sortDistinct(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
