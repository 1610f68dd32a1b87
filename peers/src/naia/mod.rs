//! naia, with an entity for each pawn and a room for each cell.
//!
//! Naia makes whole packets, with its own acknowledgements, resending and pings, and all their bytes are counted.

mod protocol;
mod transport;
mod world;

use std::{collections::BTreeMap, mem, time::Duration};

use naia_client::{Client, ClientConfig, JitterBufferType, UpdateComponentEvent};
use naia_server::{ConnectEvent, MessageEvent, RoomKey, Server, ServerConfig, UserKey};
use naia_shared::{Instant, TestClock, UnsignedVariableInteger};
use protocol::{BoatPose, Owner, PersonPose, Steer, Steering};
use transport::{ClientSocket, Queue, ServerSocket};
use world::{Entity, World};

use crate::{
    game::{Command, Game, Place, Played, Pose, TICKS_PER_FRAME, Views},
    picture::Frame,
    pipe::Message,
    run::{Peer, client_time, sends_batch, server_time},
};

struct Player {
    client: Client<Entity>,
    socket: ClientSocket,
    world: World,
    /// The latest commands, oldest first, and the last one that was sent.
    batch: [Command; TICKS_PER_FRAME as usize],
    last_sent: Command,
    /// The game's tick in the newest update.
    newest_tick: Option<u64>,
}

/// What the server keeps for a player.
struct Seat {
    body: Entity,
    user: Option<UserKey>,
    /// The cell whose room the pawn is in, and those whose rooms the user is in.
    cell: usize,
    watched: Vec<usize>,
    /// The place that those rooms are for.
    place: Option<Place>,
    last_command: Command,
}

pub struct Naia {
    server: Server<Entity>,
    socket: ServerSocket,
    world: World,
    /// One for each cell.
    rooms: Vec<RoomKey>,
    seats: Vec<Seat>,
    players: Vec<Player>,
}

/// Naia's clock counts whole milliseconds.
fn set_clock(now: Duration) -> Instant {
    TestClock::init(now.as_millis() as u64);
    Instant::now()
}

impl Naia {
    pub fn new<P: Played>(game: &Game<P>) -> Self {
        set_clock(Duration::ZERO);
        let config = ServerConfig { require_auth: false, ..ServerConfig::default() };
        let mut server = Server::new(config, protocol::protocol(P::KIND));
        let (socket, mut world) = (ServerSocket::default(), World::default());
        server.listen(Box::new(socket.clone()) as Box<dyn naia_server::transport::Socket>);
        let rooms: Vec<_> =
            (0..game.views.cell_count()).map(|_| server.create_room().key()).collect();

        let (mut seats, mut players) = (Vec::new(), Vec::new());
        for (index, pawn) in game.pawns.iter().enumerate() {
            let cell = game.views.index(game.views.places[index].cell);
            let mut body = server.spawn_entity(&mut world);
            body.insert_component(Owner::new_complete(UnsignedVariableInteger::new(index as u32)));
            if P::KIND.has_aim() {
                body.insert_component(PersonPose::new(pawn.pose()));
            } else {
                body.insert_component(BoatPose::new(pawn.pose()));
            }
            seats.push(Seat {
                body: body.enter_room(&rooms[cell]).id(),
                user: None,
                cell,
                watched: Vec::new(),
                place: None,
                last_command: Command::default(),
            });
            players.push(Player::connect::<P>(index, &socket));
        }
        Self { server, socket, world, rooms, seats, players }
    }

    fn receive<P: Played>(&mut self, now: &Instant, game: &mut Game<P>) {
        self.server.receive_all_packets();
        self.server.process_all_packets(&mut self.world, now);
        let mut events = self.server.take_world_events();
        let player_of = |user: &UserKey| {
            transport::client_at(&self.server.user_address(user).expect("nobody leaves"))
        };
        for user in events.read::<ConnectEvent>() {
            self.seats[player_of(&user)].user = Some(user);
        }
        for (user, steer) in events.read::<MessageEvent<Steering, Steer>>() {
            let player = player_of(&user);
            let last = &mut self.seats[player].last_command;
            for command in steer.commands(P::KIND, *last).expect("our own client wrote it") {
                game.queue(player, command);
                *last = command;
            }
        }
    }

    fn follow_views(&mut self, views: &Views) {
        for (seat, &place) in self.seats.iter_mut().zip(&views.places) {
            let Some(user) = seat.user.filter(|_| seat.place != Some(place)) else { continue };
            seat.place = Some(place);
            let cell = views.index(place.cell);
            if cell != seat.cell {
                self.server.room_mut(&self.rooms[cell]).add_entity(&seat.body);
                self.server.room_mut(&self.rooms[seat.cell]).remove_entity(&seat.body);
                seat.cell = cell;
            }
            let before = mem::replace(&mut seat.watched, views.watched(place).collect());
            for &cell in seat.watched.iter().filter(|cell| !before.contains(cell)) {
                self.server.room_mut(&self.rooms[cell]).add_user(&user);
            }
            for &cell in before.iter().filter(|cell| !seat.watched.contains(cell)) {
                self.server.room_mut(&self.rooms[cell]).remove_user(&user);
            }
        }
    }
}

impl Player {
    fn connect<P: Played>(index: usize, server: &ServerSocket) -> Self {
        // The run buffers frames for drawing, as it does for the other peers.
        let config =
            ClientConfig { jitter_buffer: JitterBufferType::Bypass, ..ClientConfig::default() };
        let mut client = Client::new(config, protocol::protocol(P::KIND));
        let socket = ClientSocket {
            client: index,
            inbox: Queue::default(),
            outbox: Queue::default(),
            login: server.login.clone(),
        };
        client.connect(Box::new(socket.clone()) as Box<dyn naia_client::transport::Socket>);
        Self {
            client,
            socket,
            world: World::default(),
            batch: Default::default(),
            last_sent: Command::default(),
            newest_tick: None,
        }
    }

    fn receive(&mut self, tick: u64, now: &Instant) {
        self.client.receive_all_packets();
        self.client.take_tick_events(now);
        self.client.process_all_packets(&mut self.world, now);
        let mut events = self.client.take_world_events();
        let boats = events.read::<UpdateComponentEvent<BoatPose>>();
        for (naia_tick, _) in boats.chain(events.read::<UpdateComponentEvent<PersonPose>>()) {
            // Naia's ticks count the frames, in 16 bits.
            let frame = tick / TICKS_PER_FRAME;
            let age = u64::from((frame as u16).wrapping_sub(naia_tick));
            self.newest_tick = self.newest_tick.max(Some((frame - age) * TICKS_PER_FRAME));
        }
    }
}

impl<P: Played> Peer<P> for Naia {
    fn is_connected(&self) -> bool {
        self.players.iter().all(|player| player.client.connection_status().is_connected())
    }

    fn run_client(
        &mut self,
        tick: u64,
        client: usize,
        arrivals: Vec<Message>,
        command: Command,
    ) -> Vec<Message> {
        let player = &mut self.players[client];
        player.socket.inbox.fill(arrivals);
        player.receive(tick, &set_clock(client_time(tick)));
        player.batch.rotate_left(1);
        player.batch[TICKS_PER_FRAME as usize - 1] = command;
        if sends_batch(tick) && player.batch.iter().any(|&command| command != player.last_sent) {
            let steer = Steer::new(P::KIND, player.last_sent, &player.batch);
            player.client.send_message::<Steering, _>(&steer).expect("the client is connected");
            player.last_sent = command;
        }
        player.client.send_all_packets(&mut player.world);
        player.socket.outbox.drain()
    }

    fn frame(&mut self, client: usize) -> Option<Frame> {
        let Player { world, newest_tick, .. } = &self.players[client];
        let mut places = BTreeMap::new();
        for entity in world.entities() {
            if let (Some(owner), Some(at)) =
                (world.get::<Owner>(entity), protocol::read_place(world, entity))
            {
                places.insert(owner.player.get() as usize, Pose { at, ..Pose::default() }.point());
            }
        }
        // Until something has moved, any tick will do.
        Some(Frame { tick: newest_tick.unwrap_or(0), places })
    }

    fn run_server(
        &mut self,
        tick: u64,
        arrivals: Vec<Message>,
        game: &mut Game<P>,
    ) -> Vec<Message> {
        self.socket.inbox.fill(arrivals);
        // Run in between, naia would acknowledge each client's packet with a packet of its own.
        if !tick.is_multiple_of(TICKS_PER_FRAME) {
            return Vec::new();
        }
        let now = set_clock(server_time(tick));
        self.receive(&now, game);
        self.server.take_tick_events(&now);
        assert_eq!(self.server.current_tick(), (tick / TICKS_PER_FRAME) as u16);
        self.follow_views(&game.views);
        for (seat, pawn) in self.seats.iter().zip(&game.pawns) {
            protocol::write_pose(&mut self.world, seat.body, pawn.pose());
        }
        self.server.send_all_packets(&mut self.world);
        self.socket.outbox.drain()
    }
}
