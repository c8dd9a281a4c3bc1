// Package logging sets up zap for Evacuator and the libraries under it.
package logging

import (
	"errors"
	"io"
	"strings"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Format is the value of --log-format.
type Format string

// The formats, as KKP spells them.
const (
	JSON    Format = "JSON"
	Console Format = "Console"
)

func (f *Format) String() string { return string(*f) }

// Set implements flag.Value. It ignores case.
func (f *Format) Set(value string) error {
	for _, format := range []Format{JSON, Console} {
		if strings.EqualFold(value, string(format)) {
			*f = format
			return nil
		}
	}
	return errors.New("use JSON or Console")
}

// Setup returns a logger, and installs it for controller-runtime and client-go too.
// Debug adds only one level, because at higher ones client-go logs requests and their bodies.
func Setup(out io.Writer, format Format, debug bool) logr.Logger {
	config := zap.NewProductionEncoderConfig()
	config.TimeKey, config.EncodeTime, config.EncodeDuration = "time", zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(config)
	if format == Console {
		encoder = zapcore.NewConsoleEncoder(config)
	}
	level := zapcore.InfoLevel
	if debug {
		level = zapcore.DebugLevel
	}
	logger := zapr.NewLogger(zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(out)), level)))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	return logger
}
