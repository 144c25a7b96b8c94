package browser

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

// Variable names the browser to use, in place of the one on PATH.
const Variable = "EBO_BROWSER"

var programs = []string{
	"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
	"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

// Find returns the path of Chromium or Chrome.
func Find() (string, error) {
	if runtime.GOOS == "windows" {
		return "", errors.New("a browser's lanes do not run on Windows; use WSL")
	}
	if named := os.Getenv(Variable); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("%s names no program: %w", Variable, cmp.Or(errors.Unwrap(err), err))
		}
		return path, nil
	}
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("neither Chromium nor Chrome is on PATH; install one, or set %s to its path", Variable)
}
