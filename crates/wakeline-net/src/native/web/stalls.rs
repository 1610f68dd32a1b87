//! Bounds a page's HTTP connections without letting those that have stopped keep everyone else out.

use std::{
    io,
    pin::Pin,
    sync::{Arc, Mutex, PoisonError},
    task::{Context, Poll},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    task::JoinHandle,
    time::{Instant, sleep},
};

use crate::native::throttle::Throttle;

/// A WebSocket no longer counts here, but among the game's connections.
const MAX_CONNECTIONS: usize = 256;
/// At the limit, a newcomer takes the place of a connection that has moved no byte for this long.
const STALLED_AFTER: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// When a stream last moved a byte.
#[derive(Clone)]
struct Progress(Arc<Mutex<Instant>>);

impl Progress {
    fn last(&self) -> Instant {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note<T>(&self, poll: Poll<T>) -> Poll<T> {
        if poll.is_ready() {
            *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
        }
        poll
    }
}

/// Dropping it ends the connection.
struct Open {
    task: JoinHandle<()>,
    progress: Progress,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.task.abort();
    }
}

#[derive(Default)]
pub(super) struct Connections {
    open: Vec<Open>,
    warnings: Throttle,
}

impl Connections {
    /// Serves a stream in a task of its own, once there is room.
    pub(super) async fn add<F>(&mut self, stream: TcpStream, serve: impl FnOnce(Watched) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        while !self.make_room() {
            sleep(POLL_INTERVAL).await;
        }
        let progress = Progress(Arc::new(Instant::now().into()));
        let task = tokio::spawn(serve(Watched { stream, progress: progress.clone() }));
        self.open.push(Open { task, progress });
    }

    fn make_room(&mut self) -> bool {
        self.open.retain(|open| !open.task.is_finished());
        if self.open.len() < MAX_CONNECTIONS {
            return true;
        }
        if self.warnings.is_due() {
            tracing::warn!(
                "the page has {MAX_CONNECTIONS} connections, so it closes those that have stalled"
            );
        }
        let times = self.open.iter().map(|open| open.progress.last()).zip(0..);
        let stalled = times.min().filter(|(last, _)| last.elapsed() >= STALLED_AFTER);
        stalled.map(|(_, index)| self.open.swap_remove(index)).is_some()
    }
}

pub(super) struct Watched {
    stream: TcpStream,
    progress: Progress,
}

impl AsyncRead for Watched {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(context, buffer);
        self.progress.note(poll)
    }
}

impl AsyncWrite for Watched {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.progress.note(poll)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[io::IoSlice],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        self.progress.note(poll)
    }

    /// Otherwise hyper would copy each file into a buffer of its own.
    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
