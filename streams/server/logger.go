package server

import (
	"fmt"
	"log/slog"
	"net"
	"sync"
)

// serverLogger forwards the server's errors and warnings to slog, and keeps the fatal error that prevented its start.
type serverLogger struct {
	mu    sync.Mutex
	fatal error
}

func (l *serverLogger) Fatalf(format string, v ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fatal = fmt.Errorf(format, v...)
	for _, value := range v {
		if op, ok := value.(*net.OpError); ok && op.Op == "listen" {
			l.fatal = fmt.Errorf("%w: %w", ErrPortTaken, op)
		}
	}
}

func (l *serverLogger) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fatal
}

func (*serverLogger) Errorf(format string, v ...any) { slog.Error(fmt.Sprintf(format, v...)) }
func (*serverLogger) Warnf(format string, v ...any)  { slog.Debug(fmt.Sprintf(format, v...)) }
func (*serverLogger) Noticef(string, ...any)         {}
func (*serverLogger) Debugf(string, ...any)          {}
func (*serverLogger) Tracef(string, ...any)          {}
