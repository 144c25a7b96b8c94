// Package guard puts a policy in front of an agent's tools, and records in ebo's log what was
// asked, decided and run. Of prompts, arguments and results it records only hashes.
//
//	recorder, err := guard.Connect(ctx, url) // from 'ebo url --role publisher'
//	defer recorder.Close()
//	session, err := recorder.Open(ctx, guard.Options{Agent: agent, Name: "job-17", Policy: rules, Runtime: tools})
//	err = session.Turn(ctx, prompt)
//	result, err := session.Do(ctx, guard.Call{ID: "call-1", Tool: "shell", Arguments: arguments})
//	err = session.End(ctx, "completed")
//
// A call is on disk as started before it runs. So when a session is opened again after a crash,
// no call runs twice unless a person says so. The folder example holds a whole program.
//
// [Processes] and [Docker] start your own program a second time, as a keeper that ends the tool, or
// Docker's client, if you are killed. That takes over before main runs, but the init functions of other
// packages may run in it. A container may outlive its client; 'docker ps --filter name=ebo-' finds it.
package guard
