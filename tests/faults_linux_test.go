//go:build faults

package tests

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

var (
	bothEnginesArgs   = []string{"run", "mysql-stale-statistics", "datastore-planted-id", "--server", "mysql-8.4,firestore-scattered"}
	longMigrationArgs = []string{"run", "datastore-migration", "--server", "datastore-legacy", "--set", "entities=500,000", "--out", "results"}
	longSleepArgs     = []string{"run", "sleep.md", "--out", "results"}
)

func (env *userEnvironment) waitForSleepStatement() {
	env.waitForFile(env.tempDirectory + "/idlab-*/data/idlab_*/asleep.ibd")
}

func TestSignalAtAnyPhaseLeavesNothingBehind(t *testing.T) {
	for name, phase := range map[string]struct {
		args          []string
		hasEmptyCache bool
		waitForPhase  func(*userEnvironment, *runningCommand)
	}{
		"install": {longSleepArgs, true, func(env *userEnvironment, _ *runningCommand) {
			env.waitForFile(env.workDirectory + "/cache/idlab/mysql-8.4/conda-meta")
		}},
		"MySQL start":    {longSleepArgs, false, func(env *userEnvironment, _ *runningCommand) { env.waitForProcess("--init-file") }},
		"MySQL run":      {longSleepArgs, false, func(env *userEnvironment, _ *runningCommand) { env.waitForSleepStatement() }},
		"emulator start": {longMigrationArgs, false, func(env *userEnvironment, _ *runningCommand) { env.waitForProcess("CloudDatastore") }},
		"emulator run": {longMigrationArgs, false, func(env *userEnvironment, command *runningCommand) {
			env.waitUntil("progress", func() bool { return strings.Contains(command.readOutput(), ": saved ") })
		}},
	} {
		for signal, expectedStatus := range map[syscall.Signal]int{syscall.SIGINT: 2, syscall.SIGKILL: -1} {
			t.Run(name+" "+signal.String(), func(t *testing.T) {
				t.Parallel()
				env := newUserEnvironment(t)
				if phase.hasEmptyCache {
					env.extraEnv = append(env.extraEnv, "XDG_CACHE_HOME="+env.workDirectory+"/cache")
				}
				env.assertRecovers(func() {
					run := env.startIdlab(phase.args...)
					phase.waitForPhase(env, run)
					run.sendSignal(signal)
					run.expectExit(expectedStatus)
				})
			})
		}
	}
}

func TestServerCrashIsReportedWithItsLog(t *testing.T) {
	t.Parallel()
	env := newUserEnvironment(t)
	env.assertRecovers(func() {
		run := env.startIdlab(longSleepArgs...)
		env.waitForSleepStatement()
		assert.NoError(t, syscall.Kill(env.waitForProcess("--init-file"), syscall.SIGKILL))
		run.expectExit(2, "mysql-8.4 crashed", "ready for connections")

		run = env.startIdlab(longMigrationArgs...)
		env.waitUntil("progress", func() bool { return strings.Contains(run.readOutput(), ": saved ") })
		assert.NoError(t, syscall.Kill(env.waitForProcess("CloudDatastore"), syscall.SIGKILL))
		run.expectExit(2, "datastore-legacy crashed", "log excerpt")
	})
}

func TestFullDiskIsReportedAndCleanedUp(t *testing.T) {
	t.Parallel()
	env := newUserEnvironment(t)
	startInMountNamespace := func(script string) *runningCommand {
		return env.startProgram("unshare", slices.Concat([]string{"--map-root-user", "--mount", "sh", "-c", script, "sh"}, quickRunArgs)...)
	}
	env.assertRecovers(func() {
		// The first size is too small for a server, and the others for the experiment's rows.
		for size, name := range map[string]string{"1m": "mysql-8.4", "200m": "mysql-8.4", "170m": "mariadb-10.11"} {
			run := startInMountNamespace(`mount -t tmpfs -o size=` + size + ` none "$TMPDIR" && idlab run mysql-exhaustion --server ` + name + `; s=$?; ls "$TMPDIR"; exit $s`)
			if run.expectExit(2, name, "the disk is full"); strings.Contains(run.readOutput(), "\nidlab-") {
				t.Errorf("expected no temporary directory, got:\n%s", run.readOutput())
			}
		}
		// The disk has space for one more small file, and the run writes three.
		startInMountNamespace(`mkdir small && mount -t tmpfs -o size=1m none small && cp -R results small && { cat /dev/zero >small/filler; truncate -s -8K small/filler
			idlab "$@" --out small/results; s=$?; cp -R small/results/. results; exit $s; }`).expectExit(2, "no space left on device")
	})
}

func TestCorruptCacheIsRebuilt(t *testing.T) {
	t.Parallel()
	env := newUserEnvironment(t)
	home := filepath.Join(env.workDirectory, "a home with spaces"+strings.Repeat(", and a long name", 5))
	env.tempDirectory = filepath.Join(home, "tmp")
	assert.NoError(t, os.MkdirAll(env.tempDirectory, 0o700))
	env.extraEnv = append(env.extraEnv, "XDG_CACHE_HOME="+home)

	t.Log("two first runs at once, with long paths")
	first, second := env.startIdlab(bothEnginesArgs...), env.startIdlab("run", "mysql-ceiling", "datastore-import", "--server", "mysql-8.4,mariadb-10.11,firestore-scattered")
	first.expectExit(0)
	second.expectExit(0)
	if installCount := strings.Count(first.readOutput()+second.readOutput(), "installing mysql-8.4 from conda-forge"); installCount != 1 {
		t.Errorf("expected 1 MySQL installation, got %d", installCount)
	}
	assert.Contains(t, readFile(t, env.workDirectory, "results/README.md"), "mysql-ceiling", "mysql-stale-statistics")
	if downloads := runShell(t, env.workDirectory, "find . -name '*.solv' -o -name '*.conda'"); downloads != "" {
		t.Errorf("expected no downloaded packages, got:\n%s", downloads)
	}

	for _, corruptCommand := range []string{
		"truncate -s 100K classes-???????????? data-*/mysql.ibd",
		"rm mysql-8.4/bin/mysqld",
	} {
		t.Log(corruptCommand)
		runShell(t, home+"/idlab", corruptCommand)
		env.startIdlab(bothEnginesArgs...).expectExit(0)
	}
	env.waitForCleanup()
}

// Concurrent installers corrupt the index of a shared package cache.
func TestInstallsShareNoPackageCache(t *testing.T) {
	t.Parallel()
	env := newUserEnvironment(t)
	env.writeFile("condarc", "always_softlink: true\npkgs_dirs: ["+env.workDirectory+"/user-packages]\n")
	env.extraEnv = append(env.extraEnv, "XDG_CACHE_HOME="+env.workDirectory+"/cache", "CONDARC="+env.workDirectory+"/condarc")
	env.startIdlab(append(quickRunArgs, "--server", "mysql-8.0,mysql-8.4")...).expectExit(0, "installing mysql-8.0", "installing mysql-8.4", "confirmed")
	env.waitForCleanup()
	// The index and the packages are in subdirectories. micromamba always creates an empty urls.txt beside them.
	if matches, _ := filepath.Glob(env.workDirectory + "/user-packages/*/*"); matches != nil {
		t.Errorf("expected an unused package cache, got %v", matches)
	}
}

func TestAppEngineStubInstallsWithoutPythonAndIsRepaired(t *testing.T) {
	t.Parallel()
	env := newUserEnvironment(t)
	cache := env.workDirectory + "/a cache"
	runShell(t, env.workDirectory, `mkdir bin; for name in python3 python3.15; do printf '#!/bin/sh\nexit 1\n' > bin/$name; chmod +x bin/$name; done`)
	env.extraEnv = append(env.extraEnv, "XDG_CACHE_HOME="+cache, "PATH="+env.workDirectory+"/bin:"+os.Getenv("PATH"))
	env.startIdlab("doctor", "--server", "appengine-legacy").expectExit(0, "installed with pip on first use", "python=3.15 from conda-forge")

	args := []string{"run", "datastore-planted-id", "--server", "appengine-legacy,appengine-scattered"}
	env.startIdlab(args...).expectExit(0, "installing python-3.15", "installing appengine-python-standard", "confirmed on appengine-legacy and appengine-scattered")
	runShell(t, cache+"/idlab", "rm -r appengine-*/google")
	env.startIdlab(args...).expectExit(0, "installing appengine-python-standard")
	env.waitForCleanup()
}

func TestFailedInstallReportsItsLog(t *testing.T) {
	t.Parallel()
	env := newUserEnvironment(t)
	env.writeFile("condarc", "offline: true\n")
	env.extraEnv = append(env.extraEnv, "XDG_CACHE_HOME="+env.workDirectory+"/cache", "CONDARC="+env.workDirectory+"/condarc")
	run := env.startIdlab(quickRunArgs...)
	run.expectExit(2, "install mysql-8.4")
	_, log, _ := strings.Cut(run.readOutput(), "log excerpt")
	assert.Contains(t, log, "mysql-server")
	env.waitForCleanup()
}

func TestUnavailableServerDoesNotStopOtherJobs(t *testing.T) {
	t.Parallel()
	env := newUserEnvironment(t)
	env.writeFile("condarc", "offline: true\n")
	env.extraEnv = append(env.extraEnv, "XDG_CACHE_HOME="+env.workDirectory+"/cache", "CONDARC="+env.workDirectory+"/condarc")
	env.startIdlab(append(quickRunArgs, "--server", "mysql-8.4,mariadb-10.11", "--out", "out")...).expectExit(2, "install mysql-8.4")
	assert.Contains(t, readFile(t, env.workDirectory, "out/mysql-stale-statistics/mariadb-10.11.json"), "verdict")
}

func TestNonRootUserCanRunExperiments(t *testing.T) {
	t.Parallel()
	env := newUserEnvironment(t)
	if os.Geteuid() == 0 {
		const nobodyUID = 65534
		runShell(t, env.workDirectory, `cp "$(command -v idlab)" idlab; chmod 755 ..; chown -R $1:$1 . "$2"`, "65534", env.tempDirectory)
		env.credential, env.extraEnv = &syscall.Credential{Uid: nobodyUID, Gid: nobodyUID}, append(env.extraEnv, "HOME="+env.workDirectory, "XDG_CACHE_HOME=", "MAMBA_ROOT_PREFIX="+env.workDirectory+"/mamba")
	} else {
		runShell(t, env.workDirectory, `cp "$(command -v idlab)" idlab`)
	}
	assert.NoError(t, os.Mkdir(filepath.Join(env.workDirectory, "read-only"), 0o555))
	readOnlyRun := env.startProgram("./idlab", "run", "--out", "read-only/results")
	readOnlyRun.expectExit(2, "cannot write results to read-only/results: permission denied")
	if strings.Contains(readOnlyRun.readOutput(), "started") {
		t.Error("expected the error before any experiment starts")
	}

	t.Log("a Docker socket that this user may not open")
	engine, err := net.Listen("unix", filepath.Join(env.tempDirectory, "docker"))
	assert.NoError(t, err)
	defer engine.Close()
	assert.NoError(t, os.Chmod(engine.Addr().String(), 0))
	env.extraEnv = append(env.extraEnv, "DOCKER_HOST=unix://"+engine.Addr().String())
	env.startProgram("./idlab", "doctor", "--backend", "container").expectExit(2, "permission denied by the Docker engine", "usermod")

	env.startProgram("./idlab", append(bothEnginesArgs, "--server", "mariadb-10.11")...).expectExit(0, "confirmed")
	env.waitForCleanup()
}

func TestEnvironmentVariablesDoNotRedirectConnections(t *testing.T) {
	t.Parallel()
	labtest.GetSharedMySQL(t, labtest.DefaultServer) // install it now, since only an installation may use a proxy
	labtest.AcquireEmulator(t, "appengine-legacy")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NoError(t, err)
	defer listener.Close()
	var connectionCount atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connectionCount.Add(1)
			_ = conn.Close()
		}
	}()
	env, address := newUserEnvironment(t), listener.Addr().String()
	env.writeFile("credentials.json", "not even JSON")
	env.extraEnv = append(env.extraEnv, "NO_PROXY=", "no_proxy=", "DATASTORE_EMULATOR_HOST="+address, "GCE_METADATA_HOST="+address, "DATASTORE_PROJECT_ID=other-project",
		"GOOGLE_APPLICATION_CREDENTIALS=credentials.json", "IDLAB_MYSQL_DSN=me@tcp("+address+")/")
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "grpc_proxy"} {
		env.extraEnv = append(env.extraEnv, name+"=http://"+address)
	}
	env.startIdlab("run", "mysql-stale-statistics", "datastore-import").expectExit(0, "We exported 30 entities")
	host, port, _ := net.SplitHostPort(address)
	env.extraEnv = append(env.extraEnv, "API_HOST="+host, "API_PORT="+port, "GAE_APPLICATION=other-app", "PYTHONPATH="+env.workDirectory)
	env.startIdlab("run", "datastore-retry", "--set", "entities=2", "--server", "appengine-legacy,datastore-legacy").expectExit(0, "refuted on appengine-legacy")
	if connectionCount.Load() > 0 {
		t.Errorf("expected no connection to an address from the environment, got %d", connectionCount.Load())
	}
}

func TestInterruptDropsTheSchemaOnAnExternalServer(t *testing.T) {
	t.Parallel()
	env, db := newUserEnvironment(t), labtest.OpenDB(t, labtest.StartDedicatedMySQL(t, labtest.DefaultServer, nil))
	before := db.MustExec("SHOW DATABASES")
	run := env.startIdlab("run", "sleep.md", "--mysql-dsn", db.CreateAccount("guest", "hunter2", "ALL ON `idlab\\_%`.*", "PROCESS ON *.*").FormatDSN())
	const sleepCountQuery = "SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User sleep'"
	env.waitUntil("the statement", func() bool { return db.MustExec(sleepCountQuery) == "1" })
	run.sendSignal(syscall.SIGINT)
	run.expectExit(2, "nothing was written")
	env.waitUntil("the statement to be killed", func() bool { return db.MustExec(sleepCountQuery) == "0" })
	if after := db.MustExec("SHOW DATABASES"); after != before {
		t.Errorf("expected the schemas %s, got %s", before, after)
	}
}

func TestEmulatorsListenOnLoopbackOnly(t *testing.T) {
	t.Parallel()
	env := newUserEnvironment(t)
	run := env.startIdlab("run", "datastore-migration", "--server", "appengine-legacy,datastore-legacy,firestore-scattered", "--set", "entities=500,000")
	env.waitUntil("progress", func() bool { return strings.Contains(run.readOutput(), ": saved ") })
	listenerCount := 0
	sockets := runShell(t, "", "ss --listening --tcp --numeric --processes")
	for pid := range env.listProcesses() {
		for line := range strings.Lines(sockets) {
			if strings.Contains(line, "pid="+strconv.Itoa(pid)+",") {
				listenerCount++
				assert.Contains(t, strings.Fields(line)[3], "127.0.0.1")
			}
		}
	}
	if run.sendSignal(syscall.SIGINT); listenerCount == 0 {
		t.Errorf("expected a listening emulator in:\n%s", sockets)
	}
	run.expectExit(2)
}
