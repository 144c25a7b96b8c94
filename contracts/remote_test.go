package contracts_test

import (
	"testing"

	"github.com/ebo/ebo/contracts"
)

func TestBareRemote(t *testing.T) {
	for url, want := range map[string]string{
		"git@example.com:shop/stock.git":          "git@example.com:shop/stock.git",
		"ssh://git@example.com:22/shop/stock":     "ssh://git@example.com:22/shop/stock",
		"https://token@example.com/shop/stock":    "https://example.com/shop/stock",
		"https://git:p@s/s#@example.com/stock":    "https://example.com/stock",
		"https://example.com/stock?access=s3cret": "https://example.com/stock",
		"ann:s3cret@example.com:shop/stock.git":   "example.com:shop/stock.git",
	} {
		if got := contracts.BareRemote(url); got != want {
			t.Errorf("BareRemote(%q) = %q, want %q", url, got, want)
		}
	}
}
