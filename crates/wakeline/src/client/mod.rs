//! A player's end: it sends inputs, follows the server exactly, and predicts the rest.

mod clock;
mod commands;
mod crowd;
mod delay;
mod glide;
mod inbox;
mod inputs;
mod link;
mod login;
mod mail;
mod mailbox;
mod picture;
mod prediction;
mod presence;
mod provisional;
mod replica;
mod stats;
mod view;

use std::{fmt, sync::Arc, time::Duration};

pub(crate) use crowd::Crowd;
use delay::Delay;
use link::Link;
use login::{Knock, Login};
use picture::Picture;
pub use presence::{ActorEvent, Reason};
use replica::{Replica, TickObserver};
pub use stats::{ClientStats, Traffic};
pub use view::View;

use crate::{
    ActorId, Disconnect, FlagSet, Input, Inspected, Mismatch, PlayerKey, Rules, RulesError,
    SendError, Wire, World,
    flags::to_bits,
    grid::Cell,
    protocol::{
        packet::{Down, Hello, MAX_GREETING_BYTES, Report, Up, read_farewell},
        plain_text,
        post::{Message, Post},
        segments::read_segments,
    },
    rules::Rulebook,
    simulation::MAX_NAME_BYTES,
    wire::{self, BitReader, BitWriter, DecodeError},
};

/// The most that a client's messages take of its link.
const POST_BYTES_PER_SECOND: usize = 128_000;

/// A game client with no sockets, clocks or threads.
///
/// For each drawn frame: [`receive`](Self::receive) what has arrived, [`update`](Self::update)
/// with the player's input, send all that [`transmit`](Self::transmit) gives, and draw the
/// [`view`](Self::view). Times are measured from any fixed moment.
pub struct Client<I> {
    rules: Arc<Rulebook<I>>,
    login: Login,
    link: Link<I>,
    post: Post,
    /// A message that has come ahead of its tick.
    early: Option<Message>,
    delay: Delay,
    replica: Replica<I>,
    /// Made by the first view, so that a client that draws nothing predicts nothing.
    picture: Option<Box<Picture<I>>>,
    is_light: bool,
    has_joined: bool,
    ended: Option<Disconnect>,
    now: Duration,
    writer: BitWriter,
    stats: ClientStats,
}

impl<I: Input> Client<I> {
    /// A client that will ask to join as `name`, cut to 32 bytes.
    pub fn new(rules: Rules<I>, name: &str) -> Result<Self, RulesError> {
        let rules = Rulebook::new(rules)?;
        Ok(Self {
            login: Login::new(plain_text(name, MAX_NAME_BYTES)),
            post: Post::new(POST_BYTES_PER_SECOND),
            early: None,
            link: Link::new(rules.ticks_per_second()),
            replica: Replica::new(rules.clone()),
            rules,
            delay: Delay::default(),
            picture: None,
            is_light: false,
            has_joined: false,
            ended: None,
            now: Duration::ZERO,
            writer: BitWriter::new(),
            stats: ClientStats::default(),
        })
    }

    /// Makes it a client for load tests: it sends inputs and acknowledges frames, but its world stays empty.
    #[must_use]
    pub fn light(self) -> Self {
        Self { is_light: true, ..self }
    }

    /// Has the client join with up to 256 bytes for [`Referee::greeting`](crate::Referee::greeting), such as
    /// a password or a wish to spectate. Call it before the first [`update`](Self::update).
    pub fn set_greeting(&mut self, greeting: &impl Wire) -> Result<(), SendError> {
        let greeting =
            Some(wire::to_bytes(greeting)).filter(|bytes| bytes.len() <= MAX_GREETING_BYTES);
        self.login.greeting = greeting.ok_or(SendError::TooLarge)?;
        Ok(())
    }

    /// Has the server know this player by a secret. With one, the client carries on from any new
    /// address, and a new client with the same key takes the player over. Call it before the first [`update`](Self::update).
    pub fn set_key(&mut self, key: PlayerKey) {
        self.login.key = Some(key);
    }

    /// Whether the server has been silent for 2 seconds. The client keeps trying for the server's
    /// [`grace`](crate::ServerConfig::grace), and its carrier may open a new connection meanwhile.
    pub fn is_reconnecting(&self) -> bool {
        self.ended.is_none() && self.login.is_lost()
    }

    /// Whether the first frame has arrived, and the connection has not ended since.
    pub fn is_playing(&self) -> bool {
        self.has_joined && self.ended.is_none()
    }

    /// Why the connection ended, if it has.
    pub fn ended(&self) -> Option<&Disconnect> {
        self.ended.as_ref()
    }

    /// Counts since the client was made.
    pub fn stats(&self) -> ClientStats {
        ClientStats { round_trip: self.link.round_trip.unwrap_or_default(), ..self.stats }
    }

    /// Takes a datagram that arrived at `now`. One that makes no sense is ignored.
    pub fn receive(&mut self, now: Duration, datagram: &[u8]) {
        self.receive_observed(now, datagram, &mut |_, _, _| {});
    }

    /// Moves the clock on, and takes what the player is doing.
    pub fn update(&mut self, now: Duration, input: I) {
        if self.login.wait(now.saturating_sub(std::mem::replace(&mut self.now, now))) {
            self.ended.get_or_insert(Disconnect::TimedOut);
        }
        if self.is_playing() {
            self.link.update(now, input);
            if let Some(present) = self.link.present.filter(|_| !self.rules.late.is_empty()) {
                // With none of them in view frames may be held back, which says nothing of the link.
                if self.rules.late.iter().all(|kind| kind.actors(&self.replica.world).is_empty()) {
                    self.delay = Delay::default();
                }
                self.delay.update(present, self.replica.tick, self.rules.ticks_per_second());
            }
        }
    }

    /// The next datagram to send after an [`update`](Self::update). Call it until it gives none.
    pub fn transmit(&mut self) -> Option<&[u8]> {
        self.writer.clear();
        let Self { login, link, writer, now, .. } = self;
        let lag = (!self.rules.late.is_empty()).then(|| self.delay.ticks.round() as u32);
        match self.ended.is_none().then(|| login.knock(*now))? {
            Some(Knock::Hello) => Hello {
                fingerprint: self.rules.fingerprint.clone(),
                name: login.name.clone(),
                greeting: login.greeting.clone(),
                key: login.key,
            }
            .write(writer),
            Some(Knock::Resume { login: number }) => {
                Up::Resume.write(writer);
                link.resume(login.key, number).encode(writer);
            }
            None if !login.may_play() => return None,
            None if link.write_packet(*now, self.stats.desyncs, lag, writer) => {}
            None => {
                let mail = self.post.transmit(*now, true)?;
                Up::Mail.write(writer);
                mail.encode(writer);
            }
        }
        let datagram = self.writer.finish();
        self.stats.datagrams_up += 1;
        self.stats.bytes_up += datagram.len() as u64;
        Some(datagram)
    }

    /// Ends the connection, and gives the datagram that tells the server so.
    pub fn leave(&mut self) -> Vec<u8> {
        self.ended.get_or_insert(Disconnect::Left);
        let mut goodbye = BitWriter::new();
        Up::Goodbye.write(&mut goodbye);
        goodbye.into_bytes()
    }

    /// The world to draw, as of the last [`update`](Self::update).
    pub fn view(&mut self) -> View<'_> {
        let picture =
            self.picture.get_or_insert_with(|| Box::new(Picture::new(self.rules.clone())));
        self.stats.mispredictions +=
            u64::from(picture.draw(self.now, self.delay.ticks, &mut self.replica, &self.link));
        view_of(&picture.shown, picture.tick(), &self.replica, &self.rules)
    }

    /// The world as the server last had it, [bit for bit](Self::is_exact): neither predicted nor smoothed, and with no local tags.
    pub fn confirmed(&self) -> View<'_> {
        view_of(&self.replica.world, self.replica.tick, &self.replica, &self.rules)
    }

    /// Whether an actor's [confirmed](Self::confirmed) state is the server's. One in a crowd that is over
    /// the [budget](crate::ServerConfig::bytes_per_second) is as its last snapshot had it, unless this client controls it.
    pub fn is_exact(&self, actor: ActorId) -> bool {
        !self.replica.crowd.is_frozen(actor)
    }

    /// Sets an actor's local tags in this client's views, for as long as it stays in view.
    /// Tags that replicate, and the mark of the controlled actor, cannot be set.
    pub fn set_local_tags(&mut self, actor: ActorId, tags: impl FlagSet) {
        let picture =
            self.picture.get_or_insert_with(|| Box::new(Picture::new(self.rules.clone())));
        picture.local_tags.insert(
            actor,
            to_bits(&tags) & self.rules.local_tags() & !self.rules.controlled_tags(),
        );
    }

    /// Takes the oldest news of an actor that came into the [`view`](Self::view) or went from it. The last 65,536 are kept.
    pub fn poll_actor_event(&mut self) -> Option<ActorEvent> {
        self.replica.presence.events.pop_front()
    }

    /// The cells of the grid that the client watches.
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.replica.cells()
    }

    /// Whether the server would make this client's [edits](Self::edit).
    pub fn is_admin(&self) -> bool {
        self.replica.is_admin
    }

    /// An actor's confirmed elements, taken apart by their schemas.
    pub fn inspect(&self, actor: ActorId) -> Vec<Inspected> {
        self.rules.inspect(&self.replica.world, actor)
    }

    /// Takes the oldest report of what a desync had got wrong. The last 64 are kept.
    pub fn poll_mismatch(&mut self) -> Option<Mismatch> {
        self.replica.mismatches.pop_front()
    }

    pub(crate) fn is_light(&self) -> bool {
        self.is_light
    }

    pub(crate) fn receive_observed(
        &mut self,
        now: Duration,
        datagram: &[u8],
        observer: TickObserver<'_>,
    ) {
        if self.ended.is_some() || self.read_datagram(now, BitReader::new(datagram)).is_err() {
            return;
        }
        self.login.hear();
        self.stats.datagrams_down += 1;
        self.stats.bytes_down += datagram.len() as u64;
        if self.ended.is_none()
            && self.take_frames(observer).and_then(|()| self.take_mail()).is_err()
        {
            self.ended = Some(Disconnect::Unreadable);
        }
    }

    fn take_frames(&mut self, observer: TickObserver<'_>) -> Result<(), DecodeError> {
        while let Some(frame) = self.link.inbox.take_frame() {
            self.has_joined = true;
            if !self.is_light {
                self.replica.apply(&frame, &mut self.stats, observer)?;
            }
        }
        self.link.commands.confirm(if self.is_light {
            self.link.commands.acknowledged()
        } else {
            self.replica.commands
        });
        Ok(())
    }

    fn read_datagram(
        &mut self,
        now: Duration,
        mut reader: BitReader<'_>,
    ) -> Result<(), DecodeError> {
        let mut report = None;
        match Down::read(&mut reader)? {
            Down::Segments => {
                report = Option::<Report>::decode(&mut reader)?;
                let segments = read_segments(reader, self.link.inbox.next())?;
                self.ended =
                    self.link.inbox.receive(now, segments).err().map(|_| Disconnect::Unreadable);
            }
            Down::Restart => {
                let next;
                (report, next) = reader.last()?;
                self.link.inbox.restart(next);
            }
            Down::Mail => {
                let bits = reader.remaining() as u64;
                self.post.receive(now, reader.last()?);
                self.stats.traffic.messages += bits;
            }
            Down::Welcome => self.login.welcome = Some(reader.last()?),
            Down::Farewell => {
                let reason = read_farewell(&mut reader)?;
                reader.finish()?;
                self.ended = Some(reason);
            }
        }
        report.into_iter().for_each(|report| self.link.hear(now, report));
        Ok(())
    }
}

fn view_of<'a, I: Input>(
    world: &'a World,
    tick: u64,
    replica: &Replica<I>,
    rules: &Rulebook<I>,
) -> View<'a> {
    View {
        world,
        me: replica.controlled(),
        player: replica.player,
        tick,
        seed: replica.seed,
        resets: replica.resets,
        space: rules.space,
    }
}

impl<I> fmt::Debug for Client<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("name", &self.login.name)
            .field("ended", &self.ended)
            .finish_non_exhaustive()
    }
}
