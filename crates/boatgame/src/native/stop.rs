//! Tells the program's loops when to stop: on Ctrl-C, on SIGTERM, when its console closes, or when the time given by `--seconds` is up.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use signal_hook::consts;

/// How often a loop with no window reads its game.
const FRAME: Duration = Duration::from_micros(16_667);

#[derive(Clone)]
pub struct Stop {
    signalled: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Stop {
    pub fn on_signal() -> io::Result<Self> {
        let stop = Self { signalled: Arc::default(), deadline: None };
        let on = |signal| signal_hook::flag::register(signal, stop.signalled.clone());
        on(consts::SIGINT)?;
        on(consts::SIGTERM)?;
        // Only on a terminal, because a handler would undo `nohup`.
        #[cfg(unix)]
        if io::IsTerminal::is_terminal(&io::stdout()) {
            on(consts::SIGHUP)?;
        }
        #[cfg(windows)]
        stop.on_console_events()?;
        Ok(stop)
    }

    /// Windows ends a process as soon as its handler for a closing console returns. Tokio's does not return, which
    /// leaves about 5 seconds for the last save.
    #[cfg(windows)]
    fn on_console_events(&self) -> io::Result<()> {
        use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut events = runtime.block_on(async {
            io::Result::Ok((ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?))
        })?;
        let signalled = self.signalled.clone();
        let listen = async move {
            loop {
                tokio::select! {
                    _ = events.0.recv() => {}
                    _ = events.1.recv() => {}
                    _ = events.2.recv() => {}
                    _ = events.3.recv() => {}
                }
                signalled.store(true, Ordering::Relaxed);
            }
        };
        thread::Builder::new()
            .name("console".into())
            .spawn(move || runtime.block_on(listen))
            .map(drop)
    }

    /// Also stops when `time` has passed from now.
    pub fn after(&self, time: Option<Duration>) -> Self {
        Self { deadline: time.map(|time| Instant::now() + time), ..self.clone() }
    }

    pub fn is_due(&self) -> bool {
        self.signalled.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Gives an item sixty times a second, until it is time to stop.
    pub fn frames(&self) -> impl Iterator<Item = ()> {
        let mut due = Instant::now();
        std::iter::from_fn(move || {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            due = (due + FRAME).max(Instant::now());
            (!self.is_due()).then_some(())
        })
    }
}
