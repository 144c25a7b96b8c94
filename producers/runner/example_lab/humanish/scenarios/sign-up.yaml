schema: humanish.scenario.v1
id: sign-up
goal: Sign up, and confirm the address with the link in the mail.
browser:
  steps:
    - {id: open, label: Open the app, action: goto, path: /, expect: {text: Sign up}}
    - {id: address, label: Enter the address, action: fill, selector: "#email", value: "${address}"}
    - {id: submit, label: Send the form, action: click, selector: button, expect: {text: Check your mail}}
    - {id: inbox, label: Open the inbox, action: goto, path: "http://127.0.0.1:8025/inbox"}
    - {id: read, label: Open the mail, action: click, selector: .mail}
    - {id: confirm, label: Follow the link, action: click, selector: "#mail a", expect: {text: Welcome}}
