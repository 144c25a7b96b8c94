package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"flag"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// This does what the nats-server program does.
func init() {
	programs["nats-server"] = func() {
		options, err := server.ConfigureOptions(flag.NewFlagSet("nats-server", flag.ExitOnError), os.Args[1:], nil, nil, nil)
		if err != nil {
			server.PrintAndDie(err.Error())
		}
		s, err := server.NewServer(options)
		if err != nil {
			server.PrintAndDie(err.Error())
		}
		s.ConfigureLogger()
		s.Start()
		s.WaitForShutdown()
	}
}

// writeCertificate writes a certificate for loopback that is its own authority, and its key.
func (m *machine) writeCertificate() (cert, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(m.t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	check(m.t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	check(m.t, err)
	return m.write("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		m.write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}))
}

// freeAddress returns a port on loopback that was free an instant ago.
func (m *machine) freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(m.t, err)
	defer func() { check(m.t, listener.Close()) }()
	return listener.Addr().String()
}

// startSingleServer creates the log on one standalone server that syncs and needs no password, and points the machine's commands at it.
func (m *machine) startSingleServer() (url string) {
	address := m.freeAddress()
	m.write("lone.conf", []byte("listen: "+address+"\njetstream { store_dir: store, sync_interval: always }\n"))
	m.start(m.program("nats-server", "-c", "lone.conf"), "Server is ready")
	m.env = append(m.env, "EBO_SERVER=nats://"+address)
	m.run("cluster", "init")
	return "nats://" + address
}

// servers are three standalone NATS servers, on the configuration that ebo prints.
type servers struct {
	*machine
	addresses []string
	settings  [][]string
	running   []*process
}

// startCluster creates the log, and points the machine's commands at it as an operator.
func (m *machine) startCluster() *servers {
	c := &servers{machine: m, running: make([]*process, 3)}
	cert, key := m.writeCertificate()
	m.write("ebo.conf", []byte(m.run("cluster", "init")))
	common, peers := []string{"EBO_CERT=" + cert, "EBO_KEY=" + key, "EBO_CA=" + cert}, []string{}
	for _, user := range []string{"analyst", "publisher", "operator", "system"} {
		common = append(common, "EBO_"+strings.ToUpper(user)+"_PASSWORD=ofthe"+user)
	}
	for i := range 3 {
		c.addresses, peers = append(c.addresses, m.freeAddress()), append(peers, m.freeAddress())
		common = append(common, fmt.Sprintf("EBO_PEER_%d=nats://%s", i+1, peers[i]))
	}
	for i := range 3 {
		c.settings = append(c.settings, append([]string{
			fmt.Sprint("EBO_NAME=s", i), "EBO_LISTEN=" + c.addresses[i], "EBO_PEER_LISTEN=" + peers[i], "EBO_STORE=" + filepath.Join(m.dir, fmt.Sprint("store", i)),
		}, common...))
		c.startServer(i)
	}
	m.env = append(m.env, "EBO_TLS_CA="+cert, "EBO_SERVER="+c.url("operator"))
	if _, warnings, code := m.try("cluster", "init", "--system", c.url("system")); code != 0 || strings.Contains(warnings, "warning") {
		m.t.Fatalf("exit %d: %s", code, warnings)
	}
	return c
}

func (c *servers) startServer(i int) {
	cmd := c.program("nats-server", "-c", "ebo.conf")
	cmd.Env = c.settings[i]
	c.running[i] = c.start(cmd, "Server is ready")
}

func (c *servers) url(user string) string {
	login := "tls://" + user + ":ofthe" + user + "@"
	return login + strings.Join(c.addresses, ","+login)
}

// startWorker returns once the worker has printed the given text.
func (m *machine) startWorker(name, says string) *process {
	return m.start(m.command("worker", "--data", name), says)
}
