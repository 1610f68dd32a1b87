//! Takes an operator's commands from standard input, and answers on standard output.

use std::{
    io::{self, BufRead, Read, Write},
    sync::mpsc::{self, Receiver, SyncSender},
    thread,
    time::{Duration, Instant},
};

use boatgame_rules::{Archive, Controls, obey};
use wakeline_net::Host;

const MAX_LINE_BYTES: u64 = 1024;
const MAX_WAITING_LINES: usize = 16;

pub struct Console {
    lines: Receiver<String>,
    /// A thread prints them, so that a pipe which nobody reads holds nothing up.
    answers: SyncSender<Vec<String>>,
    started: Instant,
    /// The batch that `save` waits for.
    saving: Option<u64>,
}

impl Console {
    /// A server with no input, or at the end of it, runs on.
    pub fn start() -> io::Result<Self> {
        let (sender, lines) = mpsc::sync_channel(MAX_WAITING_LINES);
        thread::Builder::new().name("console".into()).spawn(move || read_lines(&sender))?;
        let (answers, unprinted) = mpsc::sync_channel::<Vec<String>>(MAX_WAITING_LINES);
        let print = move || {
            unprinted.iter().flatten().try_for_each(|line| writeln!(io::stdout(), "{line}"))
        };
        thread::Builder::new().name("answers".into()).spawn(print)?;
        Ok(Self { lines, answers, started: Instant::now(), saving: None })
    }

    pub fn answer(&mut self, host: &Host<Controls>, archive: &Archive) {
        let answer = if let Some(batch) = self.saving {
            let saved = (archive.last_saved() >= Some(batch)).then(|| "Saved.".into());
            let outcome = saved.or_else(|| archive.warning());
            self.saving.take_if(|_| outcome.is_some());
            Vec::from_iter(outcome)
        } else if let Ok(line) = self.lines.try_recv() {
            let is = |command| line.trim().eq_ignore_ascii_case(command);
            if is("save") && archive.last_saved().is_some() {
                self.saving = Some(archive.ask_for_batch());
                return;
            }
            let mut answer = obey(host.server().world_mut(), archive, &line);
            answer.extend(is("status").then(|| {
                format!("Since the start: {}", super::load(&host.stats(), self.started.elapsed()))
            }));
            answer
        } else {
            return;
        };
        if !answer.is_empty() {
            _ = self.answers.try_send(answer);
        }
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
