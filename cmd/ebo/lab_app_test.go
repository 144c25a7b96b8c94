package main

import (
	"crypto/rand"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/smtp"
	"net/url"
	"os"
	"strings"
)

func init() { programs["lab-app"] = labApp }

// labApp is a web app for labs. It keeps its notes in a file, and confirms an address by mail. Each of its forms has one field,
// in the top left corner.
func labApp() {
	const form = `<form method=post action=%s><input name=text style="position: fixed; left: 0; top: 0; width: 300px; height: 60px"></form>`
	origin, token := "127.0.0.1:"+os.Getenv("PORT"), rand.Text()
	mux := http.NewServeMux()
	page := func(pattern string, body func(text string) string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			log.Println(r.URL, os.Getenv("APP_SECRET"), url.QueryEscape(os.Getenv("APP_SECRET")))
			fmt.Fprint(w, `<!doctype html><meta name=viewport content="width=device-width"><body style="margin-top: 80px">`, body(r.FormValue("text")))
		})
	}
	page("GET /{$}", func(string) string {
		return fmt.Sprintf(form+`<a href="%s">Elsewhere</a>`, "/sign-up", os.Getenv("ELSEWHERE"))
	})
	page("POST /sign-up", func(address string) string {
		link := fmt.Sprintf(`<a href="http://%s/confirm/%s" style="position: fixed; inset: 0">Confirm</a>`, origin, token)
		server := net.JoinHostPort(os.Getenv("SMTP_HOST"), os.Getenv("SMTP_PORT"))
		err := smtp.SendMail(server, nil, "app@example.test", []string{address}, []byte("Content-Type: text/html\r\n\r\n"+link))
		return fmt.Sprint("Sent: ", err == nil)
	})
	page("GET /confirm/"+token, func(string) string { return "Welcome" })
	page("GET /board", func(string) string { return fmt.Sprintf(form, "/board") })
	page("POST /board", func(note string) string {
		file, err := os.OpenFile("notes", os.O_APPEND|os.O_WRONLY, 0)
		if err == nil && !strings.HasPrefix(note, "draft") {
			_, err = fmt.Fprintln(file, note)
		}
		return fmt.Sprint("Posted: ", err == nil)
	})
	mux.HandleFunc("/crash", func(http.ResponseWriter, *http.Request) { log.Fatal("out of luck") })
	log.Fatal(http.ListenAndServe(origin, mux))
}
