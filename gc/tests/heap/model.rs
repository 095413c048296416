//! Random operations, applied both to a heap and to a model object graph that never moves.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use sidle_abi::{Header, Layout, MAX_INLINE_BYTES, Shape, WORD};

use crate::embedder::{Program, header_of, read, write};

const ROOTS: usize = 24;

/// The first root always holds an array this long, which keeps objects alive until they are old and scattered.
const TABLE_SLOTS: u32 = 600;

/// Stands for an object in read-only memory outside the heap.
static STATIC_OBJECT: [usize; 2] = [0; 2];

#[derive(Clone, Copy)]
enum Value {
    /// An immediate or a static object.
    Constant(usize),
    Object(usize),
}

struct Object {
    header: Header,
    slots: Vec<Value>,
    words: Words,
    hash: Option<u64>,
}

/// Which of an object's words are its slots, and which are untraced. The contents of those follow from its number.
struct Words {
    slots: Vec<usize>,
    data: Vec<usize>,
}

impl Words {
    /// The slots come first.
    fn of(header: Header, data: usize) -> Words {
        Words { slots: (0..header.references()).collect(), data: (header.references()..).take(data).collect() }
    }
}

pub struct Model {
    pub program: Program,
    random: Rng,
    objects: Vec<Object>,
    /// Each with the offset of the pointer derived from it, if any.
    roots: [(Value, Option<usize>); ROOTS],
    /// The most words in an array.
    longest: u32,
    /// A heap without any gets a copying loop of its own.
    has_layouts: bool,
}

impl Model {
    pub fn new(mut program: Program, seed: u64, longest: u32) -> Model {
        let header = Header::array(Shape::References, TABLE_SLOTS);
        let table = Object {
            header,
            slots: vec![Value::Constant(0); TABLE_SLOTS as usize],
            words: Words::of(header, 0),
            hash: None,
        };
        let mut roots = [(Value::Constant(0), None); ROOTS];
        roots[0].0 = Value::Object(0);
        let reference = program.allocate(header).unwrap();
        program.set_root(0, reference);
        program.set_root(ROOTS - 1, 0);
        Model {
            program,
            random: Rng::with_seed(seed),
            objects: vec![table],
            roots,
            longest,
            has_layouts: seed % 2 == 1,
        }
    }

    /// Runs this many operations, comparing heap and model now and then and after a last full collection.
    pub fn run(&mut self, steps: usize) {
        for step in 0..steps {
            self.step();
            if step % (steps / 16) == 0 {
                self.compare();
            }
        }
        self.program.mutator.collect().unwrap();
        self.compare();
    }

    fn step(&mut self) {
        match self.random.u32(0..2000) {
            0..700 => self.allocate(),
            700..1300 => self.store(),
            1300..1700 => self.load(),
            1700..1800 => self.derive(),
            1800..1860 => self.hash(),
            1860..1930 => self.forget(),
            1930..1980 => self.program.mutator.poll().unwrap(),
            1980..1999 => self.program.mutator.blocking(|| ()),
            _ => self.program.mutator.collect().unwrap(),
        }
    }

    /// A header, and how many untraced words are the program's to use.
    fn random_shape(&mut self) -> (Header, usize) {
        let length = if self.random.u32(0..40) == 0 { self.random.u32(0..self.longest) } else { self.random.u32(0..9) };
        match self.random.u32(0..100) {
            0..60 => {
                let (references, data) = (self.random.u8(0..5), self.random.u8(0..3));
                (Header::record(self.random.u16(..), references, references + data), data.into())
            }
            60..80 => (Header::array(Shape::References, length), 0),
            80..88 => (Header::array(Shape::Words, length), length as usize),
            88..98 => (Header::array(Shape::Bytes, length), length.div_ceil(8) as usize),
            _ => {
                let (references, data) = (self.random.u64(0..300), self.random.u64(0..300));
                (Header::object(references, data * 8).unwrap(), data as usize)
            }
        }
    }

    /// An object with a new layout, of which any words are traced.
    fn random_layout(&mut self) -> (Header, Words) {
        let random = &mut self.random;
        let (fixed, element) =
            (if random.u8(..20) == 0 { random.usize(55..90) } else { random.usize(..5) }, random.usize(..4));
        let most = if random.u8(..20) == 0 { self.longest as usize / 3 } else { 3 };
        let length = random.usize(..=most);
        let traced: Vec<bool> = (0..fixed + element).map(|_| random.bool()).collect();
        let offsets = Vec::from_iter((0..traced.len()).filter(|&word| traced[word]).map(|word| word * WORD));
        let fields = [&[fixed * WORD, element * WORD, offsets.len()][..], &offsets].concat();
        let layout = Layout::read(0, |at| Some(fields[at as usize / 4] as u32)).unwrap();
        let number = self.program.heap.layouts().reserve(WORD, layout).unwrap();
        let is_traced = |&word: &usize| traced[if word < fixed { word } else { fixed + (word - fixed) % element }];
        let (slots, data) = (0..fixed + length * element).partition(is_traced);
        (Header::laid_out(number, length as u32), Words { slots, data })
    }

    fn allocate(&mut self) {
        let (header, words) = if self.has_layouts && self.random.bool() {
            self.random_layout()
        } else {
            let (header, data) = self.random_shape();
            (header, Words::of(header, data))
        };
        let bytes = self.program.heap.layouts().object_bytes(header);
        let inline = bytes <= MAX_INLINE_BYTES && self.random.bool();
        let program = &mut self.program;
        let object = match header.shape() {
            Shape::Bytes if self.random.bool() => crate::pinned::pin(program, header.length()),
            _ if inline => program.allocate_inline(header),
            _ => program.allocate(header),
        };
        let object = object.unwrap();
        assert!((0..bytes / WORD - 1).all(|index| read(object, index) == 0), "a new object is zeroed");

        let number = self.objects.len();
        let mut slots = vec![Value::Constant(0); words.slots.len()];
        // Only an object that is surely young may do without barriers.
        for (&index, slot) in words.slots.iter().zip(&mut slots).take(3) {
            let root = self.random.usize(..ROOTS);
            *slot = self.roots[root].0;
            let value = program.root(root);
            if inline { write(object, index, value) } else { program.store(object, index, value) }
        }
        words.data.iter().enumerate().for_each(|(index, &word)| write(object, word, data(number, index, object)));
        self.objects.push(Object { header, slots, words, hash: None });
        self.set_random_root(Value::Object(number), object);
    }

    fn set_random_root(&mut self, value: Value, reference: usize) {
        let root = self.random.usize(1..ROOTS);
        self.roots[root] = (value, None);
        self.program.set_root(root, reference);
    }

    /// A slot of an object that a root refers to: the object's number and reference, and the slot's index.
    fn random_slot(&mut self) -> Option<(usize, usize, usize)> {
        let root = if self.random.u32(0..4) == 0 { 0 } else { self.random.usize(..ROOTS) };
        let Value::Object(number) = self.roots[root].0 else { return None };
        Some((number, self.program.root(root), self.random.choice(0..self.objects[number].slots.len())?))
    }

    fn store(&mut self) {
        let Some((number, object, index)) = self.random_slot() else { return };
        let root = self.random.usize(..ROOTS);
        self.objects[number].slots[index] = self.roots[root].0;
        self.program.store(object, self.objects[number].words.slots[index], self.program.root(root));
    }

    fn load(&mut self) {
        if let Some((number, object, index)) = self.random_slot()
            && let value @ Value::Object(_) = self.objects[number].slots[index]
        {
            self.set_random_root(value, read(object, self.objects[number].words.slots[index]));
        }
    }

    /// Derives a pointer inside an object, just outside it, or far away.
    fn derive(&mut self) {
        let root = self.random.usize(..ROOTS);
        let offsets = [self.random.isize(0..32), self.random.isize(-4096..4096), self.random.isize(..)];
        let offset = self.random.choice(offsets).unwrap() as usize;
        self.roots[root].1 = Some(offset);
        let frame = &mut self.program.stack.lock()[root];
        frame.derived = Some(frame.base.wrapping_add(offset));
    }

    fn hash(&mut self) {
        let root = self.random.usize(..ROOTS);
        if let Value::Object(number) = self.roots[root].0 {
            let hash = self.program.hash(self.program.root(root));
            assert_eq!(hash, *self.objects[number].hash.get_or_insert(hash));
        }
    }

    fn forget(&mut self) {
        // Among the addresses of objects, young or old.
        let odd = self.program.root(self.random.usize(..ROOTS)) | self.random.usize(1..WORD);
        let constants = [0, 1, 8, 4095, 1 << 47, !7, &raw const STATIC_OBJECT[1] as usize];
        let constant = if self.random.bool() { odd } else { self.random.choice(constants).unwrap() };
        self.set_random_root(Value::Constant(constant), constant);
    }

    /// Checks that the reachable heap is the model's graph, object for object.
    fn compare(&mut self) {
        let mut pending = Vec::new();
        for (frame, (value, offset)) in self.program.stack.lock().iter().zip(self.roots) {
            assert_eq!(frame.derived, offset.map(|offset| frame.base.wrapping_add(offset)));
            pending.push((value, frame.base));
        }
        let (mut references, mut taken) = (HashMap::new(), HashSet::new());
        while let Some((value, reference)) = pending.pop() {
            match value {
                Value::Constant(constant) => assert_eq!(reference, constant),
                Value::Object(number) => match references.insert(number, reference) {
                    Some(known) => assert_eq!(reference, known, "one object is in two places"),
                    None => {
                        assert!(taken.insert(reference), "two objects are in one place");
                        self.compare_object(number, reference);
                        let slots = self.objects[number].words.slots.iter().zip(&self.objects[number].slots);
                        pending.extend(slots.map(|(&index, &value)| (value, read(reference, index))));
                    }
                },
            }
        }
    }

    fn compare_object(&mut self, number: usize, reference: usize) {
        let Object { header, ref words, hash, .. } = self.objects[number];
        assert!(!self.program.is_vacated(reference));
        let visible = |header: Header| {
            let tag_or_length = if header.shape() == Shape::Record { header.0 >> 24 & 0xffff } else { header.0 >> 32 };
            (header.shape(), header.references(), header.payload_words(), tag_or_length)
        };
        match header.is_laid_out() {
            true => assert_eq!(header_of(reference), header),
            false => assert_eq!(visible(header_of(reference)), visible(header)),
        }
        if let Some(born_at) = words.data.first().map(|&word| read(reference, word)) {
            assert!(
                words
                    .data
                    .iter()
                    .enumerate()
                    .all(|(index, &word)| read(reference, word) == data(number, index, born_at))
            );
        }
        if let Some(hash) = hash {
            assert_eq!(self.program.hash(reference), hash);
        }
    }
}

/// An untraced word. It looks like a reference, so a collector that traced it would change it or trip over it.
fn data(number: usize, index: usize, born_at: usize) -> usize {
    born_at + index * (number % 61 + 1) * WORD
}
