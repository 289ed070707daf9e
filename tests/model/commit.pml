/* The log of a database in an object store, for Spin: storage/object/append_entry.cc and
 * log_entries.cc, with a collector. Any process may stall between any two requests, any answer may
 * be lost, and a request that was given up may land at any later time.
 *
 * With -DCHECK_PARENT a writer asks only whether its parent is still there. That must fail, as the
 * parent may have been created again too. */

#define WRITERS 2
#define PROMPT_COMMITS 3 /* By others, whom nothing holds up. */
#define LAST (1 + WRITERS + PROMPT_COMMITS)

byte nonce_at[LAST + 2];   /* 0 where there is no entry. */
byte floor_at[LAST + 2];
byte first_nonce[LAST + 2]; /* What the true log holds. No process can see it. */
byte newest = 1;           /* The first of a listing. */
byte known_floor = 1;      /* The highest that a collector knows to be committed. */

inline create(created) {
  if
  :: nonce_at[number] == 0 ->
    nonce_at[number] = nonce; floor_at[number] = own_floor; created = true;
    first_nonce[number] = (first_nonce[number] == 0 -> nonce : first_nonce[number]);
    newest = (number > newest -> number : newest)
  :: else -> created = false
  fi
}

proctype late(byte nonce; byte number; byte own_floor) {
  bool created;
  atomic { create(created) }
}

proctype writer(byte nonce) {
  byte number, own_floor, parent, listed, tag;
  bool is_own;
  atomic {
    number = newest + 1; parent = nonce_at[newest];
    if
    :: own_floor = floor_at[newest]
    :: own_floor = newest /* It collects. */
    fi
  }
  if
  :: skip
  :: run late(nonce, number, own_floor)
  fi;
  atomic { create(is_own) }
  atomic {
    if
    :: !is_own && nonce_at[number] == 0 -> goto unknown
    :: !is_own && nonce_at[number] != 0 -> is_own = nonce_at[number] == nonce
    :: else
    fi
  }
#ifdef CHECK_PARENT
  if
  :: nonce_at[number - 1] != parent -> goto unknown
  :: else
  fi;
#else
again:
  atomic { listed = newest; tag = nonce_at[newest] }
  atomic {
    if
    :: listed == number -> skip
    :: listed != number && nonce_at[listed] != tag -> goto again
    :: listed != number && nonce_at[listed] == tag && floor_at[listed] > number -> goto unknown
    :: else
    fi
  }
#endif
  atomic {
    /* An acknowledged commit is in the log, and one that runs again is not. */
    assert(is_own == (first_nonce[number] == nonce));
    known_floor = (is_own && own_floor > known_floor -> own_floor : known_floor)
  }
unknown:
  skip
}

/* The collector removes entries below the floor: in any order, or for the other check oldest first. */
#ifdef CHECK_PARENT
#define IS_NEXT(n) (nonce_at[n - 1] == 0)
#else
#define IS_NEXT(n) true
#endif
#define remove(n) atomic { n < known_floor && nonce_at[n] != 0 && IS_NEXT(n) -> nonce_at[n] = 0; floor_at[n] = 0 }

init {
  byte i;
  atomic {
    nonce_at[1] = 100; first_nonce[1] = 100; floor_at[1] = 1;
    for (i : 1 .. WRITERS) { run writer(i) }
    i = 0
  }
end:
  do
  :: atomic { i < PROMPT_COMMITS ->
      i++; newest++; nonce_at[newest] = 100 + i; first_nonce[newest] = 100 + i;
      if
      :: floor_at[newest] = floor_at[newest - 1]
      :: floor_at[newest] = newest - 1; known_floor = newest - 1
      fi
    }
  :: remove(1)
  :: remove(2)
  :: remove(3)
  :: remove(4)
  :: assert(nonce_at[newest] == first_nonce[newest]) /* What readers take on trust. */
  od
}
