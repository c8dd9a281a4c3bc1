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

// Format is a flag.Value.
type Format string

// The formats, as KKP spells them.
const (
	JSON    Format = "JSON"
	Console Format = "Console"
)

func (f *Format) String() string { return string(*f) }

// Set takes a format in any case.
func (f *Format) Set(value string) error {
	for _, format := range []Format{JSON, Console} {
		if strings.EqualFold(value, string(format)) {
			*f = format
			return nil
		}
	}
	return errors.New("use JSON or Console")
}

// Setup returns a logger, and makes it that of controller-runtime and client-go
// too. Debug stops far short of the levels at which client-go logs requests.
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
