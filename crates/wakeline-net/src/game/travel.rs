//! Takes a [`Game`] to the server that its own has sent the player on to.

use std::time::Duration;

use wakeline::Input;
use web_time::Instant;

use super::Game;
use crate::{conditioner::LinkConditioner, error::Error};

/// Servers that send a player round in a circle must not keep the game connecting for ever.
const MAX_HOPS: usize = 16;
/// A player who has played for this long has arrived.
const STAY: Duration = Duration::from_millis(500);

/// Counts the servers in a row that have sent the player on at once.
#[derive(Default)]
pub(super) struct Hops {
    count: usize,
    playing_since: Option<Instant>,
}

impl<I: Input> Game<I> {
    /// It waits for the connection to end, so that the old server's last messages arrive.
    pub(super) fn follow_redirect(&mut self) -> Result<(), Error> {
        let Self { client, hops, .. } = self;
        let Some(address) = client.redirect() else {
            if hops.count > 0
                && client.is_playing()
                && hops.playing_since.get_or_insert_with(Instant::now).elapsed() >= STAY
            {
                hops.count = 0;
            }
            return Ok(());
        };
        if !self.has_failed && client.ended().is_none() {
            return Ok(());
        }
        if hops.count == MAX_HOPS {
            let cause = format!("{MAX_HOPS} servers in a row sent the player on at once");
            return Err(Error::Broken { cause });
        }
        let invite = address.parse()?;
        let connector = self.connector_to(invite)?;
        self.start_connecting(connector)?;
        self.client.follow_redirect();
        self.hops = Hops { count: self.hops.count + 1, playing_since: None };
        (self.up, self.down) = (LinkConditioner::new(1), LinkConditioner::new(2));
        self.has_failed = false;
        Ok(())
    }
}
