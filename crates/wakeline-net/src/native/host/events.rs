//! Logs a server's events, and keeps the latest for the program that hosts it, which may never ask for them.

use std::collections::VecDeque;

use wakeline::{Input, Server, ServerEvent};

const MAX_EVENTS: usize = 4096;

pub(super) fn collect<I: Input>(server: &mut Server<I>, kept: &mut VecDeque<ServerEvent>) {
    while let Some(event) = server.poll_event() {
        log(&event);
        kept.push_back(event);
    }
    kept.drain(..kept.len().saturating_sub(MAX_EVENTS));
}

fn log(event: &ServerEvent) {
    match event {
        ServerEvent::Joined { player, name, .. } => {
            tracing::info!("player {player} ({name:?}) joined")
        }
        ServerEvent::Rejoined { player, name, .. } => {
            tracing::info!("player {player} ({name:?}) logged in again")
        }
        ServerEvent::Away { player, .. } => {
            tracing::info!("player {player} has fallen silent")
        }
        ServerEvent::Back { player, .. } => tracing::info!("player {player} is back"),
        ServerEvent::SlowLink { player, bytes_per_second, .. } => tracing::info!(
            "player {player} has a slow link, and is sent only about {bytes_per_second} B/s while that lasts"
        ),
        ServerEvent::Left { player, name, reason, .. } => {
            tracing::info!("player {player} ({name:?}) is gone: {reason}")
        }
        ServerEvent::Refused { reason, .. } => tracing::info!("refused a client: {reason}"),
        ServerEvent::Desynced { player, .. } => {
            tracing::warn!("player {player} desynced, and gets a fresh baseline")
        }
        ServerEvent::Overloaded { speed_percent, .. } => {
            tracing::warn!("the server is overloaded, and slows the game to {speed_percent}%")
        }
        ServerEvent::Overreached { component, .. } => tracing::warn!(
            "the step of `{component}` reads ground beyond its reach, so its actors are sent whole; raise `reach` in `Rules::ground`"
        ),
        ServerEvent::Undelivered { player, messages, .. } => {
            tracing::debug!("the last {messages} messages to player {player} may not have arrived")
        }
        ServerEvent::Warning(warning) => tracing::warn!("{warning}"),
        ServerEvent::Recovered => tracing::info!("the server runs at full speed again"),
        _ => {}
    }
}
