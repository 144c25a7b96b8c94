# Two scripted participants sign up for a small app, one on a desktop and one on a phone.
# It needs Python 3, and Chromium or Chrome. It asks no model, and costs nothing.
schema: humanish.lab.v2
id: sign-up
title: Can a newcomer sign up?
subject:
  source: local-tree
  localTree:
    folder: humanish/app # without this, the app is the whole working directory
  serve:
    start: python3 app.py # it listens on $PORT, which is another for each lane
    url: http://127.0.0.1:3000/
comms:
  email:
    injectEnv: MAIL_API_URL
actors:
  # For a model's participants, make this openai-computer-use, and give it a mission.
  - type: scripted-browser
    count: 2
scenario:
  ref: sign-up
  mode: live # a lab without this is only checked
