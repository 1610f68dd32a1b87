//! Takes an operator's commands from standard input, and answers on standard output.

use std::{
    io::{self, BufRead, Read, Write},
    sync::mpsc::{self, Receiver, SyncSender},
    thread,
    time::{Duration, Instant},
};

use boatgame_rules::{Archive, Controls, SaveQueue, run_command};
use wakeline_net::Host;

use crate::native::outlet;

const MAX_LINE_BYTES: u64 = 1024;
const MAX_WAITING_LINES: usize = 16;

pub struct Console {
    lines: Receiver<String>,
    started: Instant,
    /// The batch that `save` waits for.
    saving: Option<u64>,
}

impl Console {
    /// A server with no input, or at the end of it, runs on.
    pub fn start() -> io::Result<Self> {
        let (sender, lines) = mpsc::sync_channel(MAX_WAITING_LINES);
        thread::Builder::new().name("console".into()).spawn(move || read_lines(&sender))?;
        Ok(Self { lines, started: Instant::now(), saving: None })
    }

    /// Answers at most one command. None is read while a `save` is waiting.
    pub fn answer(&mut self, host: &Host<Controls>, queue: &SaveQueue) {
        if let Some(batch) = self.saving {
            // A warning is set before its batch is confirmed, so it is read after.
            let is_saved = queue.last_saved() >= batch;
            let outcome = queue.warning().or(is_saved.then(|| "Saved.".into()));
            if let Some(outcome) = outcome {
                self.saving = None;
                print(&[outcome]);
            }
        } else if let Ok(line) = self.lines.try_recv() {
            self.run(host, &line);
        }
    }

    fn run(&mut self, host: &Host<Controls>, line: &str) {
        let is = |command| line.trim().eq_ignore_ascii_case(command);
        let mut server = host.server();
        let archive = server.world_mut().resource_mut::<Archive>();
        if is("save") && archive.is_saved() {
            self.saving = Some(archive.ask_for_batch());
            return;
        }
        let mut answer = run_command(server.world_mut(), line);
        drop(server);
        if is("status") {
            let load = super::load(&host.stats(), self.started.elapsed());
            answer.push(format!("Since the start: {load}"));
        }
        print(&answer);
    }
}

/// A script may close the pipe, and the server must play on.
fn print(answer: &[String]) {
    if !answer.is_empty() {
        _ = writeln!(outlet::stdout(), "{}", answer.join("\n"));
    }
}

fn read_lines(sender: &SyncSender<String>) {
    // Or reading would suspend a server that a shell runs in the background. This way the read fails.
    #[cfg(unix)]
    let _ = nix::sys::signal::SigSet::from(nix::sys::signal::SIGTTIN).thread_block();
    let mut input = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        match input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
            Ok(0) => return,
            Ok(bytes) if bytes as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") => {
                _ = input.skip_until(b'\n');
                tracing::warn!("a command of over {MAX_LINE_BYTES} bytes was ignored");
            }
            Ok(_) => _ = sender.send(String::from_utf8_lossy(&line).into()),
            Err(_) => thread::sleep(Duration::from_secs(1)),
        }
    }
}
