package keys

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/moby/sys/atomicwriter"

	"github.com/ebo/ebo/contracts/parse/config"
)

// Status is what a trust store says of a key.
type Status string

// The statuses.
const (
	Active  Status = "active"
	Revoked Status = "revoked"
)

// Store is a trust store.
type Store struct {
	Keys []TrustedKey `json:"keys"`
	// AcceptUnsigned lets a bundle without a signature pass, with no signer established.
	AcceptUnsigned bool `json:"-"`
}

// TrustedKey is one key of a trust store.
type TrustedKey struct {
	ID     string `json:"keyId"`
	PEM    string `json:"publicKeyPem"`
	Status Status `json:"status"`
}

// Public returns the parsed key. [LoadStore] has checked that it parses.
func (t TrustedKey) Public() Public {
	public, _ := ParsePublic(t.PEM)
	return public
}

// LoadStore reads a trust store.
func LoadStore(path string) (*Store, error) {
	s := &Store{}
	return s, config.Load(os.Open, path, s, func(faults config.Faults) {
		for i := range s.Keys {
			key := &s.Keys[i]
			keyFaults := faults.In("keys[%d]", i)
			if key.ID == "" {
				keyFaults.Add("keyId", "is missing")
			} else if s.index(key.ID) != i {
				keyFaults.Add("keyId", "%q is used twice", key.ID)
			}
			if _, err := ParsePublic(key.PEM); err != nil {
				keyFaults.Add("publicKeyPem", "%v", err)
			}
			key.Status = Status(strings.ToLower(string(key.Status)))
			if key.Status != Active && key.Status != Revoked {
				keyFaults.Add("status", "must be %s or %s", Active, Revoked)
			}
		}
	})
}

// Save writes the store, and replaces any earlier file atomically.
func (s *Store) Save(path string) error {
	data, err := json.Marshal(s, jsontext.WithIndent("  "))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, append(data, '\n'), 0o644)
}

func (s *Store) index(id string) int {
	return slices.IndexFunc(s.Keys, func(t TrustedKey) bool { return t.ID == id })
}

// checkNotRevoked returns an error if the key is revoked under any id.
func (s *Store) checkNotRevoked(key Public) error {
	for _, t := range s.Keys {
		if t.Status == Revoked && bytes.Equal(t.Public(), key) {
			return fmt.Errorf("the key %.100q is revoked", t.ID)
		}
	}
	return nil
}

// CheckTrusted returns an error unless the store has this key under this id, and the key is not revoked.
func (s *Store) CheckTrusted(id string, key Public) error {
	switch i := s.index(id); {
	case i < 0:
		return fmt.Errorf("the key %.100q is unknown to the trust store", id)
	case !bytes.Equal(s.Keys[i].Public(), key):
		return fmt.Errorf("the key is unknown to the trust store, which has another with the id %.100q", id)
	}
	return s.checkNotRevoked(key)
}

// Trust adds a key. An id never changes its key, and a revoked key stays revoked.
func (s *Store) Trust(id string, key Public) error {
	if err := checkID(id); err != nil {
		return err
	}
	if err := s.checkNotRevoked(key); err != nil {
		return fmt.Errorf("%w, and stays so; ask its owner for a new one", err)
	}
	if i := s.index(id); i < 0 {
		s.Keys = append(s.Keys, TrustedKey{id, key.PEM(), Active})
	} else if !bytes.Equal(s.Keys[i].Public(), key) {
		return fmt.Errorf("the trust store has another key with the id %q; a new key needs a new id", id)
	}
	return nil
}

// Revoke marks a key as no longer trusted.
func (s *Store) Revoke(id string) error {
	i := s.index(id)
	if i < 0 {
		return fmt.Errorf("the trust store has no key %.100q; 'ebo keys list' shows its keys", id)
	}
	s.Keys[i].Status = Revoked
	return nil
}
