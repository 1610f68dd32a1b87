//! Prints without ever waiting. A terminal that Ctrl-S has stopped, or a pipe that nobody reads, must hold up no tick
//! and no stop.

use std::{
    fmt,
    io::{self, Write},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
        mpsc::{self, SyncSender},
    },
    thread,
    time::{Duration, Instant},
};

/// Each is one log entry, or one answer. Any more are dropped, and counted.
const MAX_WAITING: usize = 4096;
/// How long a program that ends waits for its last words to be read.
const PATIENCE: Duration = Duration::from_secs(1);

static OUT: LazyLock<Outlet> = LazyLock::new(|| Outlet::start(io::stdout()));
static ERR: LazyLock<Outlet> = LazyLock::new(|| Outlet::start(io::stderr()));

pub fn stdout() -> &'static Outlet {
    &OUT
}

pub fn stderr() -> &'static Outlet {
    &ERR
}

/// Call it before the process ends.
pub fn drain() {
    let deadline = Instant::now() + PATIENCE;
    while [&OUT, &ERR].iter().any(|it| it.state.waiting.load(SeqCst) > 0)
        && Instant::now() < deadline
    {
        thread::sleep(Duration::from_millis(1));
    }
}

pub struct Outlet {
    texts: SyncSender<Vec<u8>>,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    waiting: AtomicUsize,
    dropped: AtomicUsize,
    is_broken: AtomicBool,
}

impl Outlet {
    fn start(mut stream: impl Write + Send + 'static) -> Self {
        let (texts, unwritten) = mpsc::sync_channel::<Vec<u8>>(MAX_WAITING);
        let outlet = Self { texts, state: Arc::default() };
        let state = outlet.state.clone();
        thread::spawn(move || {
            for text in unwritten {
                let outcome = stream.write_all(&text).and_then(|()| stream.flush());
                state
                    .is_broken
                    .store(outcome.is_err_and(|it| it.kind() == io::ErrorKind::BrokenPipe), SeqCst);
                if state.waiting.fetch_sub(1, SeqCst) == 1
                    && let dropped @ 1.. = state.dropped.swap(0, SeqCst)
                {
                    tracing::warn!("{dropped} lines of output were dropped while nobody read them");
                }
            }
        });
        outlet
    }
}

impl Write for &Outlet {
    /// It fails only once the reader has gone for good.
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        if self.state.is_broken.load(SeqCst) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        self.state.waiting.fetch_add(1, SeqCst);
        if self.texts.try_send(text.into()).is_err() {
            self.state.dropped.fetch_add(1, SeqCst);
            self.state.waiting.fetch_sub(1, SeqCst);
        }
        Ok(text.len())
    }

    /// In one piece, so that a line is kept or dropped whole.
    fn write_fmt(&mut self, text: fmt::Arguments) -> io::Result<()> {
        self.write_all(text.to_string().as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_reader_that_has_stopped_costs_whole_lines_and_no_waiting() {
    let (reader, writer) = io::pipe().unwrap();
    let outlet = Outlet::start(writer);
    for number in 0..100_000 {
        writeln!(&outlet, "line {number:>40}").unwrap();
    }
    drop(outlet);
    let text = io::read_to_string(reader).unwrap();
    assert!(
        (MAX_WAITING..50_000).contains(&text.lines().count())
            && text.lines().all(|line| line.len() == 45)
    );
}
