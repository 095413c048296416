//! Sections that are written out here field by field, as LLVM's "Stack maps and patch points" gives the format.
//! `runtime/tests/command/library/` runs what `llc` itself writes.

use sidle_abi::convention::{Register, STACK};
use sidle_tables::Error;
use sidle_tables::stack_maps::{Location, Place, Record, read};

/// The kind, the size, the register in DWARF's numbering, and the offset.
type Raw = (u8, u16, u16, i32);

const RBX: u16 = 3;
const RBP: u16 = 6;
const RSP: u16 = 7;

const fn constant(value: i32) -> Raw {
    (4, 8, 0, value)
}

const fn slot(offset: i32) -> Raw {
    (3, 8, RSP, offset)
}

const fn alloca(offset: i32) -> Raw {
    (2, 8, RSP, offset)
}

/// One object's table, with one function. Each record has its offset, its locations and so many live-out registers.
fn table(function: u64, frame_bytes: u64, constants: &[i64], records: &[(u32, &[Raw], u16)]) -> Vec<u8> {
    let mut bytes = vec![3, 0, 0, 0];
    bytes.extend([1, constants.len() as u32, records.len() as u32].iter().flat_map(|it| it.to_le_bytes()));
    bytes.extend([function, frame_bytes, records.len() as u64].iter().flat_map(|it| it.to_le_bytes()));
    bytes.extend(constants.iter().flat_map(|it| it.to_le_bytes()));
    for (id, &(offset, locations, live_outs)) in (1_u64..).zip(records) {
        bytes.extend([&id.to_le_bytes()[..], &offset.to_le_bytes(), &[0, 0, locations.len() as u8, 0]].concat());
        for &(kind, size, register, offset) in locations {
            bytes.extend([&[kind, 0], &size.to_le_bytes(), &register.to_le_bytes(), &[0, 0]].into_iter().flatten());
            bytes.extend(offset.to_le_bytes());
        }
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        bytes.extend([[0, 0], live_outs.to_le_bytes()].concat());
        bytes.extend([RBX as u8, 0, 0, 8].repeat(live_outs.into()));
        bytes.resize(bytes.len().next_multiple_of(8), 0);
    }
    bytes
}

/// The record of a statepoint with these locations after its three constants.
fn statepoint(deopt: &[Raw], live: &[Raw]) -> Record {
    let locations = [&[0, 0, deopt.len() as i32].map(constant), deopt, live].concat();
    read(&table(0x1000, 40, &[], &[(5, &locations, 0)])).unwrap().remove(0)
}

fn at(offset: i32) -> Place {
    Place::Memory(STACK, offset)
}

#[test]
fn every_kind_of_location() {
    let raw = [(1, 8, RBX, 0), (2, 8, RBP, -24), (3, 16, RSP, 32), constant(-7), (5, 8, 0, 1)];
    let locations = vec![
        Location::Register { register: RBX, bytes: 8 },
        Location::Direct { register: RBP, offset: -24 },
        Location::Indirect { register: RSP, offset: 32, bytes: 16 },
        Location::Constant(-7),
        Location::Constant(-1 << 40),
    ];
    let expected = Record { id: 1, address: 0x1009, frame_bytes: Some(56), locations };
    assert_eq!(read(&table(0x1000, 56, &[1 << 33, -1 << 40], &[(9, &raw, 0)])), Ok(vec![expected]));
}

#[test]
fn several_objects_with_padding_live_outs_and_a_frame_of_no_fixed_size() {
    let first = table(0x2000, u64::MAX, &[], &[(4, &[slot(0)], 2), (9, &[], 1), (20, &[slot(0), slot(8)], 0)]);
    let records = read(&[first, vec![0; 8], table(0x1000, 8, &[5], &[(6, &[], 3)])].concat()).unwrap();
    let found = Vec::from_iter(records.iter().map(|it| (it.address, it.frame_bytes, it.locations.len())));
    assert_eq!(found, [(0x1006, Some(8), 0), (0x2004, None, 1), (0x2009, None, 0), (0x2014, None, 2)]);
}

#[test]
fn copies_of_one_function_must_be_alike() {
    let copy = |offset| table(0x1000, 8, &[], &[(offset, &[slot(0)], 0)]);
    assert_eq!(read(&[copy(4), copy(4)].concat()).unwrap().len(), 1);
    assert!(matches!(read(&[copy(4), copy(6)].concat()), Err(Error::Unusable { address: 0x1000, .. })));
}

#[test]
fn pairs_give_each_base_and_each_derived_pointer_once() {
    let pairs = [
        [slot(8), slot(16)],
        [slot(8), slot(8)],
        [slot(8), slot(16)],
        [constant(0), slot(24)],
        [alloca(56), slot(32)],
        [(1, 8, RBX, 0), slot(40)],
    ];
    let record = statepoint(&[slot(0), constant(3), alloca(48)], pairs.as_flattened());
    let (found, rbx) = (record.statepoint().unwrap().unwrap(), Place::Register(Register(3)));
    assert_eq!((found.deopt.len(), found.allocas.len()), (3, 0));
    assert_eq!((found.bases, found.derived), (vec![rbx, at(8)], vec![(at(16), at(8)), (at(40), rbx)]));
}

#[test]
fn a_vector_has_a_pair_in_each_lane_and_allocas_come_last() {
    let record = statepoint(&[], &[(3, 16, RSP, 0), (3, 16, RSP, 16), alloca(32), alloca(40), alloca(48)]);
    let found = record.statepoint().unwrap().unwrap();
    assert_eq!((&found.bases[..], &found.derived[..]), (&[at(0), at(8)][..], &[(at(16), at(0)), (at(24), at(8))][..]));
    assert_eq!(Vec::from_iter(found.allocas.iter().map(|&it| record.alloca(it).unwrap())), [32, 40, 48].map(at));
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    let whole = table(0x1000, 8, &[], &[(4, &[slot(0)], 1)]);
    assert!((1..whole.len()).all(|length| read(&whole[..length]).is_err()));
    assert_eq!(read(&[&[2], &whole[1..]].concat()), Err(Error::Version(2)));
    for location in [(6, 8, 0, 0), (5, 8, 0, 0)] {
        assert!(read(&table(0x1000, 8, &[], &[(4, &[location], 0)])).is_err());
    }
    for live in [&[slot(0)][..], &[(3, 4, RSP, 0); 2], &[(1, 16, 17, 0); 2]] {
        assert!(statepoint(&[], live).statepoint().is_err());
    }
}
