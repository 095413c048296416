//! The congruence classes, their leaders, and who must be told when either changes.

use std::collections::hash_map::Entry;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::nodes::{Job, Member, Node, Nodes};
use super::worklist::Worklist;
use crate::optimise::equivalence::Key;

/// All that computes one key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Class(u32);
entity_impl!(Class, "class");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    /// Congruent to something that no key describes: a constant, a parameter, a call's result or state. That is the
    /// leader for good, so there is no list of members to keep.
    Itself(Member),
    Class(Class),
}

struct ClassData {
    key: Key,
    /// Stands for the members in other keys. In a class of states it is the memory leader, a store or a memory phi,
    /// from which loads go on with their walk.
    leader: PackedOption<Node>,
    /// The members, in a ring, in the order that they joined.
    oldest: PackedOption<Node>,
    has_new_leader: bool,
}

#[derive(Clone, Default)]
struct Membership {
    /// `None` until it is first congruent to something else.
    identity: Option<Identity>,
    older: PackedOption<Node>,
    newer: PackedOption<Node>,
    /// The latest evaluation that asked for its identity.
    reading: PackedOption<Reading>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Reading(u32);
entity_impl!(Reading);

pub struct Classes<'a> {
    nodes: &'a Nodes,
    classes: PrimaryMap<Class, ClassData>,
    by_key: FxHashMap<Key, Class>,
    members: SecondaryMap<Node, Membership>,
    /// The node that asked, and the reading before. These lists serve in place of use lists, and also cover what a
    /// node depends on without using it.
    readings: PrimaryMap<Reading, (Node, PackedOption<Reading>)>,
    with_new_leaders: Vec<Class>,
}

impl<'a> Classes<'a> {
    pub fn new(nodes: &'a Nodes) -> Classes<'a> {
        Classes {
            nodes,
            classes: PrimaryMap::with_capacity(nodes.len() / 2),
            by_key: FxHashMap::with_capacity_and_hasher(nodes.len() / 2, Default::default()),
            members: SecondaryMap::with_capacity(nodes.len()),
            readings: PrimaryMap::with_capacity(nodes.len()),
            with_new_leaders: Vec::new(),
        }
    }

    pub fn with_key(&mut self, key: Key) -> Class {
        match self.by_key.entry(key) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let (leader, oldest, has_new_leader) = Default::default();
                let class = self.classes.push(ClassData { key: new.key().clone(), leader, oldest, has_new_leader });
                *new.insert(class)
            }
        }
    }

    pub fn identity(&self, member: Member) -> Identity {
        self.nodes.of(member).and_then(|node| self.members[node].identity).unwrap_or(Identity::Itself(member))
    }

    /// The identity of `member`, for a node that must be evaluated again if that or its leader changes.
    pub fn read(&mut self, member: Member, reader: Node) -> Identity {
        let may_change =
            |&node: &Node| !self.nodes[node].job.is_opaque() && !matches!(self.nodes[node].job, Job::Exit(_));
        if let Some(node) = self.nodes.of(member).filter(may_change) {
            let latest = &mut self.members[node].reading;
            if latest.expand().is_none_or(|reading| self.readings[reading].0 != reader) {
                *latest = self.readings.push((reader, *latest)).into();
            }
        }
        self.identity(member)
    }

    pub fn key(&self, identity: Identity) -> Option<&Key> {
        match identity {
            Identity::Itself(_) => None,
            Identity::Class(class) => Some(&self.classes[class].key),
        }
    }

    pub fn leader(&self, identity: Identity) -> Member {
        match identity {
            Identity::Itself(member) => member,
            Identity::Class(class) => {
                self.nodes[self.classes[class].leader.expect("a class with members has a leader")].member
            }
        }
    }

    pub fn assign(&mut self, node: Node, identity: Identity, worklist: &mut Worklist) {
        let old = self.identity(self.nodes[node].member);
        if old == identity {
            return;
        }
        if let Identity::Class(class) = old {
            self.leave(class, node);
        }
        if let Identity::Class(class) = identity {
            self.join(class, node);
        }
        self.members[node].identity = Some(identity);
        self.revisit_readers(node, worklist);
    }

    fn leave(&mut self, class: Class, node: Node) {
        let (older, newer) = (self.members[node].older.unwrap(), self.members[node].newer.unwrap());
        (self.members[older].newer, self.members[newer].older) = (newer.into(), older.into());
        let data = &mut self.classes[class];
        if data.oldest == node.into() {
            data.oldest = (newer != node).then_some(newer).into();
        }
        // Whatever kind the leader was, any member that is left can follow it: a store after the last memory phi too.
        if data.leader == node.into() {
            let next = data.oldest;
            self.set_leader(class, next);
        }
    }

    fn join(&mut self, class: Class, node: Node) {
        let data = &mut self.classes[class];
        let Some(oldest) = data.oldest.expand() else {
            (data.oldest, data.leader) = (node.into(), node.into());
            (self.members[node].older, self.members[node].newer) = (node.into(), node.into());
            return;
        };
        // The earliest member is the one that may dominate the others.
        if data.leader.expand().is_some_and(|leader| node < leader) {
            self.set_leader(class, node.into());
        }
        let newest = std::mem::replace(&mut self.members[oldest].older, node.into());
        self.members[newest.unwrap()].newer = node.into();
        (self.members[node].older, self.members[node].newer) = (newest, oldest.into());
    }

    fn set_leader(&mut self, class: Class, leader: PackedOption<Node>) {
        let data = &mut self.classes[class];
        data.leader = leader;
        if leader.is_some() && !std::mem::replace(&mut data.has_new_leader, true) {
            self.with_new_leaders.push(class);
        }
    }

    /// Queues the readers of every member of each class whose leader has changed. The solver calls this only after a
    /// sweep of a loop. Members often leave one after another, and revisiting the users of the rest each time would be
    /// quadratic.
    pub fn revisit_users_of_new_leaders(&mut self, worklist: &mut Worklist) {
        while let Some(class) = self.with_new_leaders.pop() {
            self.classes[class].has_new_leader = false;
            for member in self.members_of(class).collect::<Vec<_>>() {
                self.revisit_readers(member, worklist);
            }
        }
    }

    fn revisit_readers(&mut self, node: Node, worklist: &mut Worklist) {
        let readings = std::iter::successors(self.members[node].reading.take(), |&at| self.readings[at].1.expand());
        readings.for_each(|reading| worklist.add(self.readings[reading].0));
    }

    fn members_of(&self, class: Class) -> impl Iterator<Item = Node> {
        let oldest = self.classes[class].oldest.expand();
        std::iter::successors(oldest, move |&node| {
            self.members[node].newer.expand().filter(|&next| Some(next) != oldest)
        })
    }

    /// Checks that the classes and their members agree, and that each class with members is led by one.
    pub fn check(&self) -> Result<(), String> {
        let mut listed = 0;
        for (class, data) in &self.classes {
            let members: Vec<Node> = self.members_of(class).collect();
            listed += members.len();
            if members.iter().any(|&node| self.members[node].identity != Some(Identity::Class(class))) {
                return Err(format!("{class} lists a member of another class"));
            }
            if !data.leader.expand().map_or(members.is_empty(), |leader| members.contains(&leader)) {
                return Err(format!("{class} is not led by one of its members"));
            }
        }
        let classed = self.members.values().filter(|member| matches!(member.identity, Some(Identity::Class(_))));
        if classed.count() == listed { Ok(()) } else { Err("a class does not list all its members".to_owned()) }
    }
}
