// Package node runs the process that owns a data folder, and connects commands to it.
//
// A node is the embedded NATS server with the log, the projectors, and the service that answers queries. Commands start
// one when they need it, and such a node stops when it is idle.
package node

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// Folder is the absolute path of a data folder.
type Folder string

// The files and folders in a data folder.
const (
	logDir       = "log"
	nextLogDir   = "log.next"  // while a log is restored or repaired
	emptyLogDir  = "log.empty" // while a restore replaces it
	workerDir    = "worker"
	workerLock   = "worker.lock"
	viewsDir     = "views"
	settingsFile = "node.json"
	runFile      = "running.json"
	ownerFile    = "holder.json"
	outputFile   = "node.log"
	nodeLock     = "node.lock"    // held by the node
	ownerLock    = "holder.lock"  // held by the process that ownerFile names
	startLock    = "start.lock"   // held by a command while it starts a node, or first writes the settings
	commandLock  = "command.lock" // shared by the commands under way, and taken by a node before it stops to be replaced
)

// PendingDir is the folder, in a data folder, in which the output of programs waits until the log has it.
const PendingDir = "pending"

// Path returns the path of something in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// OutputPath returns the path of the file that a background node prints to.
func (f Folder) OutputPath() string { return f.Path(outputFile) }

func (f Folder) lock(name string) *flock.Flock { return flock.New(f.Path(name)) }

// settings stay the same across restarts, so that a URL remains valid.
type settings struct {
	Origin    string                  `json:"origin"`
	Port      int                     `json:"port"`
	Passwords map[streams.Role]string `json:"passwords"`
}

// acquire takes one of the folder's locks. If another process has it, the error is busyFormat, formatted with the folder.
func (f Folder) acquire(ctx context.Context, name, busyFormat string) (release func(), err error) {
	if _, err := f.settings(); err != nil {
		return nil, err
	}
	lock := f.lock(name)
	// The lock is retried for a second, because commands take the node's lock for an instant to test whether a node has it.
	wait, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	held, err := lock.TryLockContext(wait, pollInterval)
	if wait.Err() != nil && !held {
		return nil, fmt.Errorf(busyFormat, f)
	}
	if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// settings reads the folder's settings, and creates the folder and the settings if they are new.
func (f Folder) settings() (s settings, err error) {
	if err := f.read(settingsFile, &s); !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return s, fmt.Errorf("make the data folder: %w; name another with --data", err)
	}
	// A folder that holds other files is the user's, and keeps its mode. Each file that ebo puts there is private anyway.
	if entries, _ := os.ReadDir(string(f)); len(entries) == 0 {
		_ = os.Chmod(string(f), 0o700)
	}
	lock := f.lock(startLock)
	if err := lock.Lock(); err != nil {
		return s, fmt.Errorf("lock the data folder: %w", err)
	}
	defer func() { _ = lock.Close() }()
	if err := f.read(settingsFile, &s); !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	s = settings{Origin: contracts.NewID(), Passwords: map[streams.Role]string{}}
	for _, role := range streams.Roles() {
		s.Passwords[role] = rand.Text()
	}
	return s, f.write(settingsFile, s)
}

// Origin returns the id that distinguishes this folder's sources from another's.
func (f Folder) Origin() (string, error) {
	s, err := f.settings()
	return s.Origin, err
}

// StoredOrigin is like Origin, but writes nothing. It returns "" if the folder has no origin that can be read.
func (f Folder) StoredOrigin() string {
	var s settings
	_ = f.read(settingsFile, &s)
	return s.Origin
}

const loopback = "127.0.0.1"

// URL returns the address and credentials with which a role reaches the folder's node.
func (f Folder) URL(role streams.Role) (string, error) {
	address, _, err := f.endpoint(role, true)
	return address, err
}

// endpoint returns the node's URL, and its certificate if it has one. With forOtherHosts, the URL is valid on other machines too.
func (f Folder) endpoint(role streams.Role, forOtherHosts bool) (string, []byte, error) {
	s, err := f.settings()
	node := nodeInfo{Host: loopback, Port: s.Port}
	_ = f.read(runFile, &node)
	address := url.URL{Scheme: "nats", User: url.UserPassword(string(role), s.Passwords[role])}
	if node.Certificate != nil {
		address.Scheme = "tls"
	}
	if net.ParseIP(node.Host).IsUnspecified() {
		node.Host = loopback
		// Other machines know the node by the name in its certificate.
		if certificate, err := x509.ParseCertificate(node.Certificate); err == nil && forOtherHosts {
			node.Host = certifiedHost(certificate)
		}
	}
	address.Host = net.JoinHostPort(node.Host, strconv.Itoa(node.Port))
	return address.String(), node.Certificate, err
}

func certifiedHost(certificate *x509.Certificate) string {
	if i := slices.IndexFunc(certificate.DNSNames, func(name string) bool { return !strings.HasPrefix(name, "*") }); i >= 0 {
		return certificate.DNSNames[i]
	}
	if len(certificate.IPAddresses) > 0 {
		return certificate.IPAddresses[0].String()
	}
	name, _ := os.Hostname()
	return name
}

// nodeInfo is what a node writes to runFile once it is ready.
type nodeInfo struct {
	processID `json:",inline"`
	// Drains is set if the node waits for the commands under way before it stops to be replaced.
	Drains   bool   `json:"drains"`
	Build    string `json:"build"`
	OnDemand bool   `json:"onDemand"`
	Receives bool   `json:"receives"`
	Host     string `json:"host"`
	Port     int    `json:"port"`
	// Certificate is the node's TLS certificate, if it has one.
	Certificate []byte `json:"certificate,omitzero"`
}

// hasOwner reports whether a process holds the folder's node lock. If none does, whatever listens on the node's port is a
// stranger, and must not be sent the credentials.
func (f Folder) hasOwner() bool { return f.locked(nodeLock) }

func (f Folder) locked(name string) bool {
	lock := f.lock(name)
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func (f Folder) read(name string, into any) error {
	data, err := os.ReadFile(f.Path(name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is damaged (%w); delete it, and ebo makes a new one", f.Path(name), err)
	}
	return nil
}

func (f Folder) write(name string, value any) error {
	data, err := streams.Encode(value)
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(f.Path(name), append(data, '\n'), 0o600)
}
