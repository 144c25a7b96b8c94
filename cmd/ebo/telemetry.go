package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/otlp"
)

// receiverFlags adds the flags that turn on the node's telemetry receiver.
func receiverFlags(cmd *cobra.Command, a *app, into *node.TelemetryOptions) {
	into.Say = func(news string) { a.warn.Say("%s", render.Line(news)) }
	cmd.Flags().BoolVar(&into.On, "otlp", false, "receive the harnesses' telemetry over OTLP/HTTP; 'ebo harnesses --telemetry NAME' prints their settings")
	usage := fmt.Sprintf("receive it on this `port`, from now on (at first %d; 0 picks a free one)", otlp.DefaultPort)
	cmd.Flags().Func("otlp-port", usage, func(text string) error {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil {
			return errors.New("it is a number from 0 to 65535")
		}
		into.On = true
		into.Port = new(int(port))
		return nil
	})
}

// printTelemetrySettings prints only the settings on standard output, so that they can be redirected.
func (a *app) printTelemetrySettings(h *contracts.Harness) error {
	receiver, err := a.target.Folder.Receiver()
	if err != nil {
		return err
	}
	type settings struct {
		Endpoint  string `json:"endpoint"`
		Token     string `json:"token"`
		Receiving bool   `json:"receiving"`
		File      string `json:"file"`
		Settings  string `json:"settings"`
	}
	endpoint := receiver.Endpoint()
	s := settings{
		Endpoint: endpoint, Token: receiver.Token, Receiving: a.target.Folder.Receives(),
		File: h.Telemetry.Where, Settings: h.Telemetry.Settings(endpoint, receiver.Token),
	}
	return emit(a, s, func(settings) {
		a.warn.Say("Add these settings to %s. They make %s send prompts, replies and tool calls too.", s.File, h.Title)
		if !s.Receiving {
			a.warn.Say("Nothing receives them yet: run %s.", a.warn.Command("serve --otlp"))
		}
		fmt.Fprint(a.out, s.Settings)
	})
}
