"""A small file in each text format, by name, with the `--format` that it needs."""

SAMPLES = {
    "five.tsp": (
        None,
        "NAME : five\nTYPE : TSP\nCOMMENT : five cities\nDIMENSION : 5\nEDGE_WEIGHT_TYPE : EUC_2D\n"
        "NODE_COORD_SECTION\n1 0.0 0.0\n2 30.0 0.0\n3 30.0 40.0\n4 0.0 40.0\n5 -12.5 20.25\nEOF\n",
    ),
    "oneway.atsp": (
        None,
        "NAME: oneway\nTYPE: ATSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
        "EDGE_WEIGHT_SECTION\n9999 1 20 30\n40 9999 2 50\n60 70 9999 3\n4 80 90 9999\nEOF\n",
    ),
    "graph.txt": (None, "4 5\n1 2 1\n1 3 -2\n2 3 1.5\n2 4 3\n3 4 1\n"),
    "small.qubo": (None, "c a comment\np qubo 0 3 3 2\n0 0 -1\n1 1 2.5\n2 2 -3\n0 1 -4\n1 2 2\n"),
    "bqp.txt": ("orlib", "1\n3 4\n1 1 5\n1 2 -3\n2 3 4\n3 3 -1\n"),
    "box.in": (None, "3\n2 -1 -1.5\n-8 2 -3\n2 6 -7\n-3 -7 4\n"),
    "ring.col": (None, "c a ring\np edge 5 5\ne 1 2\ne 2 3\ne 3 4\ne 4 5\ne 5 1\n"),
    "three.cnf": (None, "c a formula\np cnf 4 3\n1 -2 3 0\n-1 4 0\n2 -3 -4 0\n"),
    "sparse.mtx": (
        "ising",
        "%%MatrixMarket matrix coordinate real symmetric\n% a comment\n3 3 3\n2 1 1.5\n3 1 -2\n3 3 4\n",
    ),
    "dense.mtx": ("qubo", "%%MatrixMarket matrix array real general\n2 2\n1\n25\n-3\n4\n"),
    "cities.csv": (None, "name,x,y\nAsh,0.5,0\nBirch,30,1.25\nCedar,1230.5,40\nElm,-3,40\nFir,12,20.75\n"),
    "points.csv": (None, "0.5,0\n30,1.25\n31.5,40\n-3,40\n12,20.75\n"),
    "places.csv": (
        None,
        "city,lat,lon\nOslo,59.91,10.75\nRome,41.9,12.5\nLisbon,38.72,-9.14\nRiga,56.95,24.11\n",
    ),
    "miles.csv": ("tour", ",A,B,C,D\nA,0,12.5,7,9\nB,12.5,0,4,1100\nC,7,4,0,6\nD,9,1100,6,0\n"),
    "costs.csv": ("assignment", "9,2.5,7,8\n6,4,3,7\n5,8,-1,8\n7,6,9,4\n"),
    "roads.csv": ("tour", "from,to,distance\na,b,3\na,c,5.5\na,d,4\nb,c,4\nb,d,5\nc,d,3\n"),
    "triangle.csv": ("tour", ",a,b,c,d\na,0,,,\nb,3,0,,\nc,5.5,4,0,\nd,4,5,3,0\n"),
    "jobs.csv": ("assignment", "worker,Saw,Sand,Paint\nAnn,9,2.5,7\nBob,6,4,3\n"),
    "edges.csv": (None, "source,target,weight\na,b,1.5\nb,c,2\nc,d,-1\na,d,3\n"),
}

# Maximise 3a + 2b + c + ab + 5, with a binary, b a whole number up to 4 and c from -1 to 2.5.
PROGRAMS = {
    "plan.lp": (
        "\\ a comment\nMaximize\n obj: 3 a + 2 b + c + [ 2 a * b ] / 2 + 5\nSubject To\n c1: a + b + 2 c <= 4\n"
        " c2: b - c >= 0.5\nBounds\n b <= 4\n -1 <= c <= 2.5\nBinary\n a\nGeneral\n b\nEnd\n"
    ),
    "plan.mps": (
        "NAME plan\nOBJSENSE\n    MAX\nROWS\n N obj\n L c1\n G c2\nCOLUMNS\n M 'MARKER' 'INTORG'\n a obj 3 c1 1\n"
        " b obj 2 c1 1\n b c2 1\n M 'MARKER' 'INTEND'\n c obj 1 c1 2\n c c2 -1\nRHS\n R c1 4 c2 0.5\n R obj -5\n"
        "BOUNDS\n BV B a\n UP B b 4\n LO B c -1\n UP B c 2.5\nQUADOBJ\n a b 1\nENDATA\n"
    ),
}
