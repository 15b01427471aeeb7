package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/go-macaroon-bakery/macaroon-bakery/v3/httpbakery"
	"github.com/juju/names/v6"
	cookiejar "github.com/juju/persistent-cookiejar"

	"github.com/juju/juju/api"
	"github.com/juju/juju/api/authentication"
)

// login does what `juju login` does, with Juju's own client: it trades a password for the cookies in a file.
func login() error {
	var given struct {
		Addresses                        []string
		CACert, Username, Password, File string
	}
	if err := json.NewDecoder(os.Stdin).Decode(&given); err != nil {
		return err
	}
	jar, err := cookiejar.New(&cookiejar.Options{Filename: given.File})
	if err != nil {
		return err
	}
	client := httpbakery.NewClient()
	client.Jar = jar
	client.AddInteractor(authentication.NewInteractor(given.Username, func(string) (string, error) { return given.Password, nil }))
	info := &api.Info{Addrs: given.Addresses, CACert: given.CACert, Tag: names.NewUserTag(given.Username)}
	connection, err := api.Open(context.Background(), info, api.DialOpts{BakeryClient: client})
	if err != nil {
		return err
	}
	defer connection.Close()
	return jar.Save()
}
