//! A player's end: it sends inputs, follows the server exactly, and predicts the rest.

mod clock;
mod delay;
mod inbox;
mod inputs;
mod link;
mod mailbox;
mod outbox;
mod picture;
mod prediction;
mod presence;
mod provisional;
mod replica;
mod stats;
mod view;

use std::{fmt, sync::Arc, time::Duration};

use delay::Delay;
use link::Link;
use picture::Picture;
pub use presence::{ActorEvent, Reason};
use replica::{Replica, TickObserver};
pub use stats::{ClientStats, Traffic};
pub use view::View;

use crate::{
    ActorId, Disconnect, FlagSet, Input, Inspected, Mismatch, Rules, RulesError, SendError, Wire,
    World,
    flags::to_bits,
    grid::Cell,
    protocol::{
        TIMEOUT,
        packet::{Down, Hello, MAX_GREETING_BYTES, Up, read_farewell, read_segments},
        plain_text,
    },
    rules::Rulebook,
    simulation::MAX_NAME_BYTES,
    wire::{self, BitReader, BitWriter, DecodeError, Value},
};

const HELLO_INTERVAL: Duration = Duration::from_millis(100);
const LONGEST_FRAME: Duration = Duration::from_secs(1);

/// A game client with no sockets, clocks or threads.
///
/// For each drawn frame: [`receive`](Self::receive) what has arrived, [`update`](Self::update)
/// with the player's input, send what [`transmit`](Self::transmit) gives, and draw the
/// [`view`](Self::view). Times are measured from any fixed moment.
pub struct Client<I> {
    rules: Arc<Rulebook<I>>,
    name: String,
    greeting: Vec<u8>,
    link: Link<I>,
    delay: Delay,
    replica: Replica<I>,
    /// Made by the first view, so that a client that draws nothing predicts nothing.
    picture: Option<Box<Picture<I>>>,
    is_light: bool,
    has_joined: bool,
    ended: Option<Disconnect>,
    now: Duration,
    silence: Duration,
    last_hello: Option<Duration>,
    writer: BitWriter,
    stats: ClientStats,
}

impl<I: Input> Client<I> {
    /// A client that will ask to join as `name`, cut to 32 bytes.
    pub fn new(rules: Rules<I>, name: &str) -> Result<Self, RulesError> {
        let rules = Rulebook::new(rules)?;
        Ok(Self {
            name: plain_text(name, MAX_NAME_BYTES),
            link: Link::new(rules.ticks_per_second()),
            replica: Replica::new(rules.clone()),
            rules,
            greeting: Vec::new(),
            delay: Delay::default(),
            picture: None,
            is_light: false,
            has_joined: false,
            ended: None,
            now: Duration::ZERO,
            silence: Duration::ZERO,
            last_hello: None,
            writer: BitWriter::new(),
            stats: ClientStats::default(),
        })
    }

    /// Makes it a client for load tests: it sends inputs and acknowledges frames, but its world stays empty.
    #[must_use]
    pub fn light(self) -> Self {
        Self { is_light: true, ..self }
    }

    /// Has the client join with up to 80 bytes for [`Referee::greeting`](crate::Referee::greeting), such as
    /// a password or a wish to spectate. Call it before the first [`update`](Self::update).
    pub fn set_greeting(&mut self, greeting: &impl Wire) -> Result<(), SendError> {
        let greeting =
            Some(wire::to_bytes(greeting)).filter(|bytes| bytes.len() <= MAX_GREETING_BYTES);
        self.greeting = greeting.ok_or(SendError::TooLarge)?;
        Ok(())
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
        self.receive_observed(now, datagram, &mut |_, _| {});
    }

    /// Moves the clock on, and takes what the player is doing.
    pub fn update(&mut self, now: Duration, input: I) {
        // A game that was paused has not been listening, which is no fault of the server's.
        self.silence += now.saturating_sub(self.now).min(LONGEST_FRAME);
        self.now = now;
        if self.silence > TIMEOUT {
            self.ended.get_or_insert(Disconnect::TimedOut);
        }
        if self.is_playing() {
            self.link.update(now, input);
            if let Some(present) = self.link.present.filter(|_| !self.rules.late.is_empty()) {
                self.delay.update(present, self.replica.tick, self.rules.ticks_per_second());
            }
        }
    }

    /// The datagram to send after an [`update`](Self::update), if one is due.
    pub fn transmit(&mut self) -> Option<&[u8]> {
        self.writer.clear();
        // As soon as the server answers, because even the first frame may need acknowledging in parts.
        if self.ended.is_none() && self.stats.datagrams_down > 0 {
            let lag = (!self.rules.late.is_empty()).then(|| self.delay.ticks.round() as u32);
            self.link
                .write_packet(self.now, self.stats.desyncs, lag, &mut self.writer)
                .then_some(())?;
        } else if self.ended.is_none()
            && self.last_hello.is_none_or(|sent| self.now >= sent + HELLO_INTERVAL)
        {
            self.last_hello = Some(self.now);
            Hello {
                fingerprint: self.rules.fingerprint.clone(),
                name: self.name.clone(),
                greeting: self.greeting.clone(),
            }
            .write(&mut self.writer);
        } else {
            return None;
        }
        let datagram = self.writer.finish();
        self.stats.datagrams_up += 1;
        self.stats.bytes_up += datagram.len() as u64;
        Some(datagram)
    }

    /// Ends the connection, and gives the datagram that tells the server so.
    pub fn leave(&mut self) -> Vec<u8> {
        self.ended.get_or_insert(Disconnect::Left);
        wire::to_bytes(&Up::Goodbye)
    }

    /// The world to draw, as of the last [`update`](Self::update).
    pub fn view(&mut self) -> View<'_> {
        let picture =
            self.picture.get_or_insert_with(|| Box::new(Picture::new(self.rules.clone())));
        self.stats.mispredictions += u64::from(picture.draw(
            self.now,
            self.link.present,
            self.delay.ticks,
            &mut self.replica,
            &self.link.inputs,
        ));
        view_of(&picture.shown, picture.tick(), &self.replica, &self.rules)
    }

    /// The world as the server last had it, bit for bit: neither predicted nor smoothed, and with no local tags.
    pub fn confirmed(&self) -> View<'_> {
        view_of(&self.replica.world, self.replica.tick, &self.replica, &self.rules)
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

    /// Sends a message of up to 512 bytes to the rules' [`on_message`](Rules::on_message), once and in order.
    ///
    /// # Panics
    /// Unless the rules register `M`.
    #[track_caller]
    pub fn send<M: Wire + 'static>(&mut self, message: &M) -> Result<(), SendError> {
        self.link.outbox.push(self.rules.message_type::<M>(), wire::to_bytes(message))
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

    /// Asks the server to set an [inspected](Self::inspect) element, or one field of it if it is a
    /// struct, and to wake the actor. The server ignores anyone but an admin.
    pub fn edit(
        &mut self,
        actor: ActorId,
        element: &str,
        field: Option<usize>,
        value: &Value,
    ) -> Result<(), SendError> {
        let edit = self.rules.plan_field_edit(&self.replica.world, actor, element, field, value);
        self.link
            .outbox
            .push(self.rules.message_types(), wire::to_bytes(&edit.ok_or(SendError::Misfit)?))
    }

    /// Takes the messages and effects of one type that have arrived, oldest first. The last 4,096 of all types are kept.
    ///
    /// # Panics
    /// Unless the rules register `M` with [`Rules::message`].
    #[track_caller]
    pub fn take_messages<M: Wire + 'static>(&mut self) -> Vec<M> {
        let (wanted, mut taken) = (self.rules.message_type::<M>(), Vec::new());
        self.replica.mailbox.messages.retain(|(message_type, bytes)| {
            taken.extend((*message_type == wanted).then(|| wire::from_bytes(bytes).ok()).flatten());
            *message_type != wanted
        });
        taken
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
        self.silence = Duration::ZERO;
        self.stats.datagrams_down += 1;
        self.stats.bytes_down += datagram.len() as u64;
        while self.ended.is_none()
            && let Some(frame) = self.link.inbox.take_frame()
        {
            self.has_joined = true;
            if !self.is_light && self.replica.apply(&frame, &mut self.stats, observer).is_err() {
                self.ended = Some(Disconnect::Unreadable);
            }
        }
    }

    fn read_datagram(
        &mut self,
        now: Duration,
        mut reader: BitReader<'_>,
    ) -> Result<(), DecodeError> {
        let report = match Down::decode(&mut reader)? {
            Down::Segments(report) => {
                let segments = read_segments(&mut reader, self.link.inbox.next())?;
                reader.finish()?;
                self.ended =
                    self.link.inbox.receive(now, segments).err().map(|_| Disconnect::Unreadable);
                report
            }
            Down::Restart(report, next) => {
                reader.finish()?;
                self.link.inbox.restart(next);
                report
            }
            Down::Farewell => {
                let reason = read_farewell(&mut reader)?;
                reader.finish()?;
                self.ended = Some(reason);
                None
            }
        };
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
        space: rules.space,
    }
}

impl<I> fmt::Debug for Client<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("name", &self.name)
            .field("ended", &self.ended)
            .finish_non_exhaustive()
    }
}
