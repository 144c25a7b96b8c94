// Package node runs the process that owns a data folder, and connects commands to it.
//
// A node is the embedded NATS server with the log, the projectors, and the service
// that answers queries. Commands start one when they need it, and it leaves when idle.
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

// What a data folder holds.
const (
	logDir       = "log"
	nextLogDir   = "log.next"  // while a log is restored or repaired
	emptyLogDir  = "log.empty" // while a restore replaces it
	workerDir    = "worker"
	workerLock   = "worker.lock"
	viewsDir     = "views"
	settingsFile = "node.json"
	runFile      = "running.json"
	holderFile   = "holder.json"
	outputFile   = "node.log"
	nodeLock     = "node.lock"    // held by the node
	holderLock   = "holder.lock"  // held by the process that the holder file names
	startLock    = "start.lock"   // held by whoever starts one, or first writes the settings
	commandLock  = "command.lock" // shared by the commands under way, and taken by a node before it makes way for another
)

// PendingDir is where, in a data folder, the output of programs waits for the log.
const PendingDir = "pending"

// Path returns the path of something in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

func (f Folder) lock(name string) *flock.Flock { return flock.New(f.Path(name)) }

// settings stay the same across restarts, so that a URL goes on working.
type settings struct {
	Origin    string                  `json:"origin"`
	Port      int                     `json:"port"`
	Passwords map[streams.Role]string `json:"passwords"`
}

// hold takes one of the folder's locks. Taken says, of the folder, why it cannot.
func (f Folder) hold(ctx context.Context, name, taken string) (release func(), err error) {
	if _, err := f.settings(); err != nil {
		return nil, err
	}
	lock := f.lock(name)
	// Commands hold the node's lock for an instant, to see whether a node does.
	wait, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if held, err := lock.TryLockContext(wait, pollEvery); wait.Err() != nil && !held {
		return nil, fmt.Errorf(taken, f)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// settings reads the folder's settings, and first makes the folder if it is new.
func (f Folder) settings() (s settings, err error) {
	if err := f.read(settingsFile, &s); !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return s, fmt.Errorf("make the data folder: %w; name another with --data", err)
	}
	// A folder that holds other things is the user's. All that ebo puts there is private anyway.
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

// Origin returns the id that tells this folder's sources from another's.
func (f Folder) Origin() (string, error) {
	s, err := f.settings()
	return s.Origin, err
}

// StoredOrigin is like Origin, and writes nothing. It is empty if the folder has none that can be read.
func (f Folder) StoredOrigin() string {
	var s settings
	_ = f.read(settingsFile, &s)
	return s.Origin
}

const loopback = "127.0.0.1"

// URL returns the address and credentials with which a role reaches the folder's node.
func (f Folder) URL(role streams.Role) (string, error) {
	address, _, err := f.reach(role, true)
	return address, err
}

// reach returns the node's URL, for this machine or for any, and its certificate if it has one.
func (f Folder) reach(role streams.Role, fromAnywhere bool) (string, []byte, error) {
	s, err := f.settings()
	node := running{Host: loopback, Port: s.Port}
	_ = f.read(runFile, &node)
	address := url.URL{Scheme: "nats", User: url.UserPassword(string(role), s.Passwords[role])}
	if node.Certificate != nil {
		address.Scheme = "tls"
	}
	if net.ParseIP(node.Host).IsUnspecified() {
		node.Host = loopback
		// The name that others know it by is the one that its certificate was made for.
		if certificate, err := x509.ParseCertificate(node.Certificate); err == nil && fromAnywhere {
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

// running is what a node says of itself once it is ready.
type running struct {
	processID `json:",inline"`
	// Drains is set if it waits for the commands under way before it makes way for another.
	Drains   bool   `json:"drains"`
	Build    string `json:"build"`
	OnDemand bool   `json:"onDemand"`
	Receives bool   `json:"receives"`
	Host     string `json:"host"`
	Port     int    `json:"port"`
	// Certificate is the one that it shows, if it has TLS.
	Certificate []byte `json:"certificate,omitzero"`
}

// occupied reports whether a node holds the folder. Without that, whatever listens
// on its port is a stranger, and is not sent the credentials.
func (f Folder) occupied() bool { return f.locked(nodeLock) }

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
