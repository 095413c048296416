//! The nodes that must be evaluated again, a bit for each.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::nodes::Node;

const BITS: usize = u64::BITS as usize;

pub struct Worklist {
    words: Vec<u64>,
    earliest_missed: Option<Node>,
    /// How far the search has come.
    passed: Node,
}

impl Worklist {
    pub fn new(nodes: usize) -> Worklist {
        Worklist { words: vec![0; nodes.div_ceil(BITS)], earliest_missed: None, passed: Node::FIRST }
    }

    pub fn add(&mut self, node: Node) {
        self.words[node.index() / BITS] |= 1 << (node.index() % BITS);
        if node < self.passed {
            self.earliest_missed = Some(self.earliest_missed.map_or(node, |earliest| earliest.min(node)));
        }
    }

    pub fn take_first(&mut self, among: Range<Node>) -> Option<Node> {
        let mut at = among.start.index();
        while at < among.end.index() {
            match self.words[at / BITS] >> (at % BITS) {
                0 => at += BITS - at % BITS,
                bits if bits & 1 == 0 => at += bits.trailing_zeros() as usize,
                _ => {
                    self.words[at / BITS] ^= 1 << (at % BITS);
                    self.passed = Node::new(at);
                    return Some(self.passed);
                }
            }
        }
        self.passed = among.end;
        None
    }

    /// Where to go back to, if a node was added after it had been passed.
    pub fn take_earliest_missed(&mut self) -> Option<Node> {
        self.earliest_missed.take()
    }
}
