//! A player who walks to the gate of each world, and goes back to the lobby whenever a server fails them.

use std::{fmt, time::Duration};

use wakeline::{Stick, View};
use wakeline_net::{Error, Game};
use web_time::Instant;

use crate::game::{Coin, ROAD, Signpost, Walker};

const RETRY_INTERVAL: Duration = Duration::from_millis(300);

/// What a traveller sees. It displays as one line.
#[derive(Clone, Debug, PartialEq)]
pub struct Sight {
    /// The world's name.
    pub world: String,
    /// How many gates their walker has gone through.
    pub trips: u32,
    /// How many coins it carries.
    pub coins: usize,
    road: String,
}

/// `join` starts a game at the lobby.
pub struct Traveller<J> {
    join: J,
    game: Option<Game<Stick>>,
    patience: Duration,
    /// The last tick that a server confirmed, and when it did.
    progress: (u64, Instant),
}

impl<J: FnMut() -> Result<Game<Stick>, Error>> Traveller<J> {
    /// They give up on a server that sends nothing for as long as their `patience`.
    pub fn new(join: J, patience: Duration) -> Self {
        Self { join, game: None, patience, progress: (0, Instant::now()) }
    }

    /// The game, unless they are about to try the lobby again.
    pub fn game(&self) -> Option<&Game<Stick>> {
        self.game.as_ref()
    }

    /// Plays one frame. They see nothing between two worlds, and after an error they try again.
    pub fn frame(&mut self) -> Result<Option<Sight>, Error> {
        let waited = self.progress.1.elapsed();
        if waited > if self.game.is_some() { self.patience } else { RETRY_INTERVAL } {
            (self.game, self.progress) = (None, (0, Instant::now()));
            self.game = Some((self.join)()?);
        }
        let Some(game) = &mut self.game else { return Ok(None) };
        // The game follows redirects by itself.
        let sight = game.frame(Stick::new(1.0, 0.0)).map(|view| look(&view));
        let tick = game.client().confirmed().tick();
        if tick != self.progress.0 {
            self.progress = (tick, Instant::now());
        }
        sight.inspect_err(|_| self.game = None)
    }
}

fn look(view: &View<'_>) -> Option<Sight> {
    let me = view.me()?;
    let mut road = ['.'; 2 * ROAD as usize + 1];
    let loose = view.iter::<Coin>().filter(|&(coin, _)| view.parent(coin).is_none());
    let marks = loose.map(|(_, coin)| (coin.at, 'o')).chain(
        view.iter::<Walker>().map(|(actor, it)| (it.at, if actor == me { '@' } else { '&' })),
    );
    for (at, mark) in marks {
        road[(2.0 * at.x().clamp(0.0, ROAD)) as usize] = mark;
    }
    Some(Sight {
        world: view.global::<Signpost>().0.clone(),
        trips: view.get::<Walker>(me)?.trips,
        coins: view.iter::<Coin>().filter(|&(coin, _)| view.parent(coin) == Some(me)).count(),
        road: String::from_iter(road),
    })
}

impl fmt::Display for Sight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { world, trips, coins, road } = self;
        write!(f, "{} {road}# trip {trips}, coins {coins}", world.escape_debug())
    }
}
