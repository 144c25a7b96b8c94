package render

import (
	"github.com/ebo/ebo/cmd/internal/app/keyring"
	"github.com/ebo/ebo/producers/bundle/keys"
)

// Keys writes a table of keys.
func (p *Printer) Keys(all []keyring.Key) {
	g := grid{headers: []string{"key", "status", "fingerprint", "file"}}
	for _, k := range all {
		g.add(Line(k.ID), k.Status, k.Fingerprint, Line(k.File))
	}
	p.table(&g)
}

// NewKey says where a new key is, and how to use it. A key in the default folder can be named by its id alone.
func (p *Printer) NewKey(k keys.OwnKey, inDefaultFolder bool) {
	p.Say("Made the key %s, with the fingerprint %s.", k.ID, k.Fingerprint)
	p.Say("  keep secret  %s\n  hand out     %s", Line(k.PrivateKey), Line(k.PublicKey))
	if inDefaultFolder {
		p.Say("To sign: %s", p.Command("export --out DIR --key-id %s", k.ID))
	} else {
		p.Say("To sign: %s", p.Command("export --out DIR --key-id %s --private-key %s", k.ID, Line(k.PrivateKey)))
	}
}

// TrustedKey writes a key's status in a trust store.
func (p *Printer) TrustedKey(k keyring.Key) {
	p.Say("The key %s, with the fingerprint %s, is %s.", Line(k.ID), k.Fingerprint, k.Status)
	p.Say("To check a bundle: %s", p.Command("verify BUNDLE --trusted-key-store %s", Line(k.File)))
}
