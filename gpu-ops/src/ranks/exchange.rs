//! The one way in which ranks talk: messages are merged up a tree, and the result comes back down.
//!
//! Every call sends and receives in the same pattern, whatever it is about and even if it has
//! failed. So ranks that disagree, or of which one has an error, find that out instead of hanging.

use super::Ranks;
use crate::decoder::decode;
use crate::{Error, Fault, Result};
use gpu_ops_kernels::type_id;
use mpi::traits::{Communicator, Destination, Source};

/// MPI counts in 32 bits.
const LONGEST_SEND: usize = 1 << 30;

type Parts = Vec<Vec<u8>>;

/// What an exchange is about.
#[derive(Clone, Copy)]
pub enum Topic {
    Place(u64),
    Combine(u64),
    Gather(u64),
    Least,
    End,
}

/// Who gets the merged parts. All get an error.
#[derive(PartialEq, Eq)]
pub enum Audience {
    All,
    First,
}

impl Topic {
    fn id(self) -> u64 {
        match self {
            Self::Place(id) => type_id("Place", &[id]),
            Self::Combine(id) => type_id("Combine", &[id]),
            Self::Gather(id) => type_id("Gather", &[id]),
            Self::Least => type_id("Least", &[]),
            Self::End => type_id("End", &[]),
        }
    }
}

impl Ranks {
    /// Merges the parts of all the ranks with `add`, in order, or else returns the error of one.
    pub(super) fn exchange(
        &self,
        topic: Topic,
        mine: Result<Parts>,
        add: &dyn Fn(&mut Parts, Parts),
        audience: Audience,
    ) -> Result<Parts> {
        let (rank, topic) = (self.rank(), topic.id());
        // A fault is the run's, and any other error is this rank's, which returns it as it is.
        let own_error =
            mine.as_ref().err().filter(|error| !matches!(error, Error::Fault(_))).cloned();
        let mut merged = match &own_error {
            Some(error) => Err(Error::Rank { rank, reason: error.to_string() }),
            None => mine,
        };

        let lowest_bit = 1 << (rank | self.count().next_power_of_two()).trailing_zeros();
        let bits =
            std::iter::successors(Some(1), |bit| Some(2 * bit)).take_while(|&bit| bit < lowest_bit);
        let children: Vec<_> =
            bits.map(|bit| rank + bit).filter(|&child| child < self.count()).collect();
        for &child in &children {
            merged = match (merged, self.receive(child)) {
                (Err(error), (_, Err(other))) => Err(error.or_lower(other)),
                (Err(error), _) | (_, (_, Err(error))) => Err(error),
                (Ok(mut parts), (theirs, Ok(more))) if theirs == topic => {
                    add(&mut parts, more);
                    Ok(parts)
                }
                _ => Err(Error::Rank {
                    rank: child,
                    reason: format!("it is not making the same call as rank {rank}"),
                }),
            };
        }
        if rank > 0 {
            self.send(rank - lowest_bit, topic, merged.as_deref());
            merged = self.receive(rank - lowest_bit).1;
        }
        let shared =
            merged.as_deref().map(|parts| if audience == Audience::All { parts } else { &[] });
        children.iter().rev().for_each(|&child| self.send(child, topic, shared));
        own_error.map_or(merged, Err)
    }

    /// A header of the topic, whether it is an error and the length of each part; then the parts.
    fn send(&self, to: usize, topic: u64, body: Result<&[Vec<u8>], &Error>) {
        let described = body.err().map(describe);
        let parts = described.as_deref().or(body.ok()).unwrap_or_default();
        let lengths = parts.iter().map(|part| part.len() as u64);
        let header: Vec<u64> = [topic, body.is_err().into()].into_iter().chain(lengths).collect();
        let process = self.communicator.process_at_rank(to as i32);
        process.send(&header[..]);
        parts
            .iter()
            .flat_map(|part| part.chunks(LONGEST_SEND))
            .for_each(|bytes| process.send(bytes));
    }

    fn receive(&self, from: usize) -> (u64, Result<Parts>) {
        let process = self.communicator.process_at_rank(from as i32);
        let (header, _) = process.receive_vec::<u64>();
        let mut parts: Parts = header[2..].iter().map(|&len| vec![0; len as usize]).collect();
        for bytes in parts.iter_mut().flat_map(|part| part.chunks_mut(LONGEST_SEND)) {
            process.receive_into(bytes);
        }
        (header[0], if header[1] == 0 { Ok(parts) } else { Err(recognise(&parts)) })
    }
}

fn describe(error: &Error) -> Parts {
    let number = |number: u64| number.to_le_bytes().to_vec();
    let text = |text: &str| text.as_bytes().to_vec();
    match error {
        Error::Fault(fault) => {
            let Fault { message, operator, file, line, index } = &**fault;
            vec![text(message), text(operator), text(file), number((*line).into()), number(*index)]
        }
        Error::Rank { rank, reason } => vec![number(*rank as u64), text(reason)],
        _ => unreachable!("any other error is wrapped before it is sent"),
    }
}

fn recognise(parts: &Parts) -> Error {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    match &parts[..] {
        [message, operator, file, line, index] => Error::Fault(Box::new(Fault {
            message: text(message),
            operator: text(operator),
            file: text(file),
            line: decode(line),
            index: decode(index),
        })),
        _ => Error::Rank { rank: decode(&parts[0]), reason: text(&parts[1]) },
    }
}
