// Package pricefile opens files of prices.
package pricefile

import (
	"os"

	"github.com/ebo/ebo/contracts/prices"
)

// Load reads the price table, or the published table, at a path.
func Load(path string) (prices.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return prices.File{}, err
	}
	defer func() { _ = file.Close() }()
	return prices.Read(path, file)
}
