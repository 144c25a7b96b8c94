package node

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// Access names the files with which a process authenticates itself and checks its peer.
type Access struct {
	// Creds is a NATS credentials file.
	Creds string
	// CA, Cert and Key are PEM files. A client without CA trusts the system's authorities.
	CA, Cert, Key string
}

// options returns the connection options for a client.
func (a Access) options() (options []nats.Option, err error) {
	if a.Creds != "" {
		text, err := os.ReadFile(a.Creds)
		if err != nil {
			return nil, err
		}
		token, _ := jwt.ParseDecoratedJWT(text)
		user, err := jwt.DecodeUserClaims(token)
		if err != nil {
			return nil, fmt.Errorf("%s is no NATS credentials file; 'nsc generate creds' writes one", a.Creds)
		}
		options = append(options, nats.UserCredentials(a.Creds), streams.Role(user.Name).InboxOption())
	}
	if a.CA != "" {
		options = append(options, nats.RootCAs(a.CA))
	}
	if a.Cert != "" || a.Key != "" {
		pair, err := a.keyPair()
		if err != nil {
			return nil, err
		}
		options = append(options, nats.ClientTLSConfig(func() (tls.Certificate, error) { return pair, nil }, nil))
	}
	return options, nil
}

func (a Access) keyPair() (tls.Certificate, error) {
	if a.Cert == "" || a.Key == "" {
		return tls.Certificate{}, contracts.Usagef("--tls-cert and --tls-key go together")
	}
	pair, err := tls.LoadX509KeyPair(a.Cert, a.Key)
	if err != nil {
		return pair, fmt.Errorf("read the certificate %s and its key: %w", a.Cert, err)
	}
	return pair, nil
}

// Listener is the address on which a server listens.
type Listener struct {
	Host string
	Port int
	// TLS is nil only on loopback.
	TLS *tls.Config
}

// Listener parses an address to listen on. It refuses one beyond loopback if there is no certificate.
func (a Access) Listener(address string) (l Listener, err error) {
	host, port, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil {
		return l, contracts.Usagef("--listen takes HOST:PORT, such as 0.0.0.0:4222")
	}
	l = Listener{Host: host, Port: int(number)}
	if host == "" {
		l.Host = "0.0.0.0"
	}
	if a.Cert == "" && a.Key == "" {
		if host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return l, contracts.Usagef("listening beyond loopback needs TLS; add --tls-cert and --tls-key")
		}
		return l, nil
	}
	pair, err := a.keyPair()
	l.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	return l, err
}

// pinCertificate trusts exactly one certificate, whatever names it has. That is how a folder's commands recognise their node.
func pinCertificate(certificate []byte) nats.Option {
	return nats.Secure(&tls.Config{InsecureSkipVerify: true, VerifyPeerCertificate: func(chain [][]byte, _ [][]*x509.Certificate) error {
		if len(chain) == 0 || !bytes.Equal(chain[0], certificate) {
			return errors.New("what answers is not the folder's node")
		}
		return nil
	}})
}
