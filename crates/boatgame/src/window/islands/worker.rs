//! Meshes tiles of land without holding up a frame: on a thread, or a few in each frame where there are no threads.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::mpsc::{self, Receiver, SyncSender, TrySendError},
    thread,
    time::Duration,
};

use boatgame_rules::Island;
use wakeline::grid::Cell;
use web_time::Instant;

use crate::window::mesher::{Edits, Tile, mesh_tile};

pub const MAX_JOBS: usize = 3;
/// Without a thread it takes this share of each frame.
const FRAME_SHARE: f32 = 0.25;
const LONGEST_TURN: Duration = Duration::from_millis(60);

/// All of a job's tiles are swapped in at once, so that they always meet.
pub struct Job {
    pub island: Island,
    pub voxel: u8,
    pub edits: Edits,
    pub tiles: BTreeSet<Cell>,
    pub made: BTreeMap<Cell, Tile>,
}

impl Job {
    fn make(&mut self, tile: Cell) {
        if let Some(made) = mesh_tile(&self.island, &self.edits, tile, self.voxel) {
            self.made.insert(tile, made);
        }
    }
}

pub enum MeshWorker {
    Thread(SyncSender<Job>, Receiver<Job>),
    /// Each job with the tiles that it still lacks, and when the last turn ended.
    InFrames(VecDeque<(Job, Vec<Cell>)>, Instant),
}

impl MeshWorker {
    pub fn new() -> Self {
        let (jobs, inbox) = mpsc::sync_channel::<Job>(MAX_JOBS);
        let (outbox, results) = mpsc::sync_channel(MAX_JOBS);
        let work = move || {
            for mut job in inbox {
                for tile in job.tiles.clone() {
                    job.make(tile);
                }
                if outbox.send(job).is_err() {
                    return;
                }
            }
        };
        match thread::Builder::new().name("mesher".into()).spawn(work) {
            Ok(_) => Self::Thread(jobs, results),
            Err(_) => Self::InFrames(VecDeque::new(), Instant::now()),
        }
    }

    /// At most [`MAX_JOBS`] may be unfinished.
    pub fn submit(&mut self, job: Job) {
        match self {
            Self::Thread(jobs, _) => {
                let is_full = matches!(jobs.try_send(job), Err(TrySendError::Full(_)));
                assert!(!is_full, "more than {MAX_JOBS} jobs are unfinished");
            }
            Self::InFrames(queue, _) => {
                let lacking = job.tiles.iter().copied().collect();
                queue.push_back((job, lacking));
            }
        }
    }

    pub fn take_finished(&mut self) -> Vec<Job> {
        let (queue, last_turn) = match self {
            Self::Thread(_, results) => return results.try_iter().collect(),
            Self::InFrames(queue, last_turn) => (queue, last_turn),
        };
        let end = Instant::now() + last_turn.elapsed().mul_f32(FRAME_SHARE).min(LONGEST_TURN);
        let mut finished = Vec::new();
        while Instant::now() <= end
            && let Some((job, lacking)) = queue.front_mut()
        {
            if let Some(tile) = lacking.pop() {
                job.make(tile);
            } else {
                let (job, _) = queue.pop_front().expect("the queue has a front");
                finished.push(job);
            }
        }
        *last_turn = Instant::now();
        finished
    }
}
