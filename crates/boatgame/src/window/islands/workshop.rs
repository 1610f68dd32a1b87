//! Meshes tiles without holding up a frame: on a thread, or where there are none a few at each frame.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::mpsc::{self, Receiver, SyncSender},
    thread,
    time::Duration,
};

use boatgame_rules::Island;
use wakeline::grid::Cell;
use web_time::Instant;

use crate::window::mesher::{Edits, Tile, mesh_tile};

pub const MAX_ORDERS: usize = 3;
/// Without a thread it takes this share of each frame.
const FRAME_SHARE: f32 = 0.25;
const LONGEST_TURN: Duration = Duration::from_millis(60);

/// All of an order's tiles are swapped in at once, so that they always meet.
pub struct Order {
    pub island: Island,
    pub voxel: u8,
    pub edits: Edits,
    pub tiles: BTreeSet<Cell>,
    pub made: BTreeMap<Cell, Tile>,
}

impl Order {
    fn make(&mut self, tile: Cell) {
        self.made.extend(
            mesh_tile(&self.island, &self.edits, tile, self.voxel).map(|made| (tile, made)),
        );
    }
}

pub enum Workshop {
    Thread(SyncSender<Order>, Receiver<Order>),
    /// Each order with the tiles that it still lacks, and when the last turn ended.
    InFrames(VecDeque<(Order, Vec<Cell>)>, Instant),
}

impl Workshop {
    pub fn new() -> Self {
        let ((orders, inbox), (outbox, results)) =
            (mpsc::sync_channel::<Order>(MAX_ORDERS), mpsc::sync_channel(MAX_ORDERS));
        let work = move || {
            inbox.iter().all(|mut order| {
                order.tiles.clone().into_iter().for_each(|tile| order.make(tile));
                outbox.send(order).is_ok()
            })
        };
        match thread::Builder::new().name("mesher".into()).spawn(work) {
            Ok(_) => Self::Thread(orders, results),
            Err(_) => Self::InFrames(VecDeque::new(), Instant::now()),
        }
    }

    /// At most [`MAX_ORDERS`] may be unfinished.
    pub fn order(&mut self, order: Order) {
        match self {
            Self::Thread(orders, _) => _ = orders.try_send(order),
            Self::InFrames(queue, _) => {
                let lacking = order.tiles.iter().copied().collect();
                queue.push_back((order, lacking));
            }
        }
    }

    pub fn take_finished(&mut self) -> Vec<Order> {
        let (queue, last_turn) = match self {
            Self::Thread(_, results) => return results.try_iter().collect(),
            Self::InFrames(queue, last_turn) => (queue, last_turn),
        };
        let (end, mut finished) = (
            Instant::now() + last_turn.elapsed().mul_f32(FRAME_SHARE).min(LONGEST_TURN),
            Vec::new(),
        );
        while let Some((order, lacking)) = queue.front_mut().filter(|_| Instant::now() <= end) {
            match lacking.pop() {
                Some(tile) => order.make(tile),
                None => finished.extend(queue.pop_front().map(|(order, _)| order)),
            }
        }
        *last_turn = Instant::now();
        finished
    }
}
