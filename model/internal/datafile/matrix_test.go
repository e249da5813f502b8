package datafile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// describeMatrix prints a matrix's shape and all its entries, or its error.
func describeMatrix(text string) string {
	m, err := ReadMatrix(strings.NewReader(text), "t.csv")
	if err != nil {
		return err.Error()
	}
	if i := slices.IndexFunc(m.Doubts, func(d Doubt) bool { return d.Reading == Headed && d.Note == "" }); i >= 0 {
		return "t.csv: " + m.Doubts[i].Question
	}
	if !m.Sparse() {
		return fmt.Sprint(m.Shape, m.Values)
	}
	dense := make([]float64, m.Shape[0]*m.Shape[1])
	for i := range m.Shape[0] {
		for k := m.RowStart[i]; k < m.RowStart[i+1]; k++ {
			dense[i*m.Shape[1]+int(m.Column[k])] = m.Values[k]
		}
	}
	return fmt.Sprint("sparse ", m.Shape, dense)
}

const twoByThree = "[2 3] [1.5 -2 3 4 0.5 6]"

var delimitedCases = [][2]string{
	{"1.5,-2,3\n4,0.5,6\n", twoByThree},
	{"1,5;-2;3\r\n4;0,5;6", twoByThree},
	{"1,5 -2 3\n4 0,5 6\n", twoByThree},
	{"1.5, -2, 3,\n\n4, 0.5, 6,\n,,,\n", twoByThree},
	{"   1.5000000e+00  -2.0000000e+00   3.0000000e+00\n   4.0000000e+00   5.0000000e-01   6.0000000e+00\n", twoByThree},
	{"1.5\t-2\t3\t\n4\t0.5\t6\t\n", twoByThree},
	{"1.5\t-2 3\n4  0.5\t\t6 \n", twoByThree},
	{"# 7 8 9\n1.5 -2 3\n# more\n4 0.5 6\n", twoByThree},
	{"Payoffs of player 1\n1.5 -2 3\n4 0.5 6\n", twoByThree},
	{"Payoffs,,,\n,,,\n,1.5,-2,3\n,4,0.5,6\n", twoByThree},
	{"a,b,c\n1.5,-2,3\n4,0.5,6\n", twoByThree},
	{"up,1.5,-2,3\ndown,4,0.5,6\n", twoByThree},
	{"day,a,b,c\n2024-01-02,1.5,-2,3\n2024-01-03,4,0.5,6\n", twoByThree},
	{",10,20,30\nup,1.5,-2,3\ndown,4,0.5,6\n", twoByThree},
	{",0,1,2\n0,1.5,-2,3\n1,4,0.5,6\n", twoByThree},
	{"\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1.5,-2,3\n\"2\",4,0.5,6\n", twoByThree},
	{"\"V1\" \"V2\" \"V3\"\n\"1\" 1.5 -2 3\n\"2\" 4 0.5 6\n", twoByThree},
	{"\"\",\"x\"\n\"1\",5\n\"2\",6\n", "[2 1] [5 6]"},
	{"\"x\"\n\"1\" 5\n\"2\" 6\n", "[2 1] [5 6]"},
	{",0\n0,5\n1,6\n", "[2 1] [5 6]"},
	{"7", "[1 1] [7]"},
	{"price\n1.5\n2\n", "[2 1] [1.5 2]"},
	{"1,2,3", "[1 3] [1 2 3]"},
	{"0,1\n0.5,0.5\n", "[2 2] [0 1 0.5 0.5]"},
	{"0,1,2\n1,0,1\n2,1,0\n", "[3 3] [0 1 2 1 0 1 2 1 0]"},
	{"0.0,1,2\n7,8,9\n", "[2 3] [0 1 2 7 8 9]"},
	{"# 0,1,2\n7,8,9\n", "[1 3] [7 8 9]"},
	{"0,1,2\n", "[1 3] [0 1 2]"},
	{"0.0,1,2\n0.5,1.5,2.5\n", "[2 3] [0 1 2 0.5 1.5 2.5]"},
	{"sep=;\n1,5\n2,5\n", "[2 1] [1.5 2.5]"},

	{"0,1,2\n0.5,1.5,2.5\n", "line 1: a row that counts up from 0 may be data or the names of the columns"},
	{"0,1,2\n7,8,9\n", "line 1: a row that counts up from 0 may be data"},
	{"0,1,2\n1,2,3\n2,3,4\n", "line 1: a row that counts up from 0 may be data"},
	{"0;1;2;3\n7;0,5;9;1\n4;1,5;6;2\n", "line 1: a row that counts up from 0 may be data"},
	{"1,5\n2\n3,25\n", "line 1: the commas may be decimal marks"},
	{"2\n3\n1,5\n", "line 1: the commas may be decimal marks"},
	{"land,2019,2020\nPeru,1,2\n", "counts up from 2019"},
	{"price\n1,5\n2,5\n", "line 2: the commas may be decimal marks or separate two columns"},
	{"1,5\n2,05\n", "line 1: the commas may be decimal marks"},
	{"1,5\n-0,5\n", "line 1: the commas may be decimal marks"},
	{"a,b\n1,5,2,5\n3,5,4,5\n", "line 2: the row has 4 cells under 2 names"},
	{",2,3\n4,5,6\n", "line 1, column 1: the cell is blank or NA"},
	{"NA,NA\n1,2\n", "line 1, column 1: the cell is blank or NA"},
	{"1\t\t3\n4\t\t6\n", "line 1, column 2: the cell is blank or NA"},
	{"x,2\n3,4\n", `line 1, column 1: "x" is not a number`},
	{"$1,2\n$3,4\n", "write it without units"},
	{"５\n1\n2\n", "write it with the plain digits"},
	{"12 kg\n4\n7\n", `line 1: "12 kg" is not a number; if a value, write it as a plain number, and if a name`},
	{"1.O\n4\n7\n", `line 1: "1.O" is not a number`},
	{"3,5x\n4\n7\n", `line 1: "3,5x" is not a number`},
	{"3,5x\n4,5\n7,5\n", `line 1, column 2: "5x" is not a number`},
	{"about 0\n4\n", `line 1: "about 0" is not a number`},
	{"Inf\n1\n", "not a finite number"},
	{"#DIV/0!\n1\n", "is not a number"},
	{"1,2,3\n4,5\n", `line 2: "4,5" has 2 cells where 3 are expected`},
	{"1,2\n3,4,5\n6,7,8\n", `line 2, column 3: "5" lies outside`},
	{"a,1,2\nb,3,4\nTotal,4,6\n", "line 3: this row holds the totals"},
	{"a,b\nc,d\n", "use table(…)"},
}

func TestDelimitedMatrices(t *testing.T) { checkCases(t, delimitedCases, describeMatrix) }

const banner = "%%MatrixMarket matrix "

var marketCases = [][2]string{
	{banner + "coordinate real general\n% note\n\n2 3 4\n2 3 6\n1 2 -2e0\n2 1 4\n2 3 .5\n", "sparse [2 3] [0 -2 0 4 0 6.5]"},
	{utf16(banner+"Coordinate Integer Symmetric\r\n2 2 2\r\n1 1 7\r\n2 1 3\r\n", unicode.LittleEndian), "sparse [2 2] [7 3 3 0]"},
	{banner + "coordinate real skew-symmetric\n2 2 1\n2 1 3\n", "sparse [2 2] [0 -3 3 0]"},
	{banner + "coordinate pattern symmetric\n3 3 1\n1 3\n", "sparse [3 3] [0 0 1 0 0 0 1 0 0]"},
	{banner + "coordinate real general\n1 2 0\n", "sparse [1 2] [0 0]"},
	{banner + "array real general\r1 1\r5\r", "[1 1] [5]"},
	{banner + "array real general\n2 3\n1.5\n4\n-2\n0.5\n3\n6\n", twoByThree},
	{banner + "array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", "[3 3] [1 2 3 2 4 5 3 5 6]"},
	{banner + "array real skew-symmetric\n3 3\n1\n2\n3\n", "[3 3] [0 -1 -2 1 0 -3 2 3 0]"},

	{"Routes\n" + banner + "coordinate real general\n1 1 1\n1 1 5\n", "line 1: expected a banner"},
	{banner + "coordinate complex general\n", "the matrix is complex"},
	{banner + "array pattern general\n", "expected the field"},
	{banner + "coordinate real general\n", "ends before the numbers of rows"},
	{banner + "coordinate real general\n2 2 1\n0 1 5\n", "line 3: entry (0, 1) is outside the 2 by 2 matrix"},
	{banner + "coordinate real general\n2 2 1\n1 1 1,5\n", `line 3: expected a row, a column and a finite number, but found "1 1 1,5"`},
	{banner + "coordinate real general\n2 2 1\n1 1.5\n", "line 3: expected a row"},
	{banner + "coordinate real general\n2 2 1\n1 18446744073709551617 5\n", "line 3: expected a row"},
	{banner + "coordinate real general\n2 2 2\n1 1 5\n", "ends after 1 of the 2 entries that line 2 promises"},
	{banner + "coordinate real general\n2 2 1\n1 1 5\n2 2 5\n", "line 4: this entry is beyond"},
	{banner + "coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5\n", "line 4: there are entries on both sides"},
	{banner + "coordinate real symmetric\n2 3 0\n", "cannot be 2 by 3"},
	{banner + "coordinate real skew-symmetric\n2 2 1\n1 1 5\n", "only zeros on its diagonal"},
}

func TestMatrixMarket(t *testing.T) { checkCases(t, marketCases, describeMatrix) }

func TestMatrixMarketLinesMayEndAnywhereInAChunk(t *testing.T) {
	const entries = chunkBytes / 5
	for _, end := range []string{"\n", "\r\n", "\r"} {
		for shift := range 8 {
			text := fmt.Sprintf("%scoordinate real general\n%%%*s\n1 2 %d\n%s", banner, shift, "", entries, strings.Repeat("1 2 1\n", entries))
			checkCases(t, [][2]string{
				{strings.ReplaceAll(text, "\n", end), fmt.Sprintf("sparse [1 2] [0 %d]", entries)},
				{strings.ReplaceAll(text+" \n1 1 1", "\n", end), fmt.Sprintf("line %d: this entry is beyond", entries+5)},
			}, describeMatrix)
		}
	}
}

func npy(descr string, fortran bool, shape string, values any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, map[bool]string{true: "True", false: "False"}[fortran], shape)
	file := append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), header...)
	var order binary.ByteOrder = binary.LittleEndian
	if descr[0] == '>' {
		order = binary.BigEndian
	}
	file, _ = binary.Append(file, order, values)
	return string(file)
}

var npyCases = [][2]string{
	{npy("<f8", false, "2, 3", []float64{1.5, -2, 3, 4, 0.5, 6}), twoByThree},
	{npy(">f4", true, "2, 3", []float32{1.5, 4, -2, 0.5, 3, 6}), twoByThree},
	{npy("<f2", false, "3,", []uint16{0x3e00, 0xc000, 0x0001}), "[3] [1.5 -2 5.960464477539063e-08]"},
	{npy("|i1", true, "2, 2, 2", []int8{-1, 5, 3, 7, 2, 6, 4, 8}), "[2 2 2] [-1 2 3 4 5 6 7 8]"},
	{npy(">i2", false, "1,", int16(-300)), "[1] [-300]"},
	{npy("<i4", false, "1L,", int32(-70000)), "[1] [-70000]"},
	{npy(">i8", false, "", int64(-5)), "[] [-5]"},
	{npy("|u1", false, "1,", uint8(200)), "[1] [200]"},
	{npy("<u2", false, "1,", uint16(60000)), "[1] [60000]"},
	{npy(">u4", false, "1,", uint32(4e9)), "[1] [4e+09]"},
	{npy("<u8", false, "1,", uint64(1e19)), "[1] [1e+19]"},
	{npy("|b1", false, "2,", []bool{true, false}), "[2] [1 0]"},
	{npyMagic + "\x03\x00\x31\x00\x00\x00{'shape':(1,),'fortran_order':False,'descr':'u1'}\x07", "[1] [7]"},

	{npy("<c16", false, "1,", 1i), `"<c16", is not a portable type of real number`},
	{npy("<f2", false, "2, 2", []uint16{0, 0, 0x7e00, 0}), "entry [2 1], counting from 1, is NaN"},
	{npy("<f8", false, "0, 3", []float64{}), "is empty"},
	{npy("<f8", false, "3,", []float64{1, 2}), "takes 24 bytes, but the file has 16"},
	{npyMagic + "\x01\x00\x05\x00{}", "header is damaged"},
}

func TestNpy(t *testing.T) { checkCases(t, npyCases, describeMatrix) }

func TestFalseSizesAllocateNothing(t *testing.T) {
	cases := [][2]string{
		{npy("<f8", false, "20000, 20000", 1.0), "but the file has 8"},
		{npy("<f8", false, "4294967296, 4294967296", 1.0), "than the limit"},
		{npyMagic + "\x02\x00\xff\xff\xff\xff{", "header is damaged"},
		{banner + "array real general\n20000 20000\n1\n", "ends after 1 of"},
		{banner + "coordinate real general\n40000000 40000000 400000000\n1 1 1\n", "ends after 1 of"},
		{banner + "coordinate real general\n2000000000 2 0\n", "than the limit"},
	}
	if got := allocated(func() { checkCases(t, cases, describeMatrix) }); got > 1<<20 {
		t.Errorf("%d bytes allocated", got)
	}
}

func TestMatrixDigest(t *testing.T) {
	digest := func(text string) [32]byte {
		m, err := ReadMatrix(strings.NewReader(text), "t.csv")
		if err != nil {
			t.Fatal(err)
		}
		return m.Digest()
	}
	row := digest("1,2")
	if row != digest(npy("<i2", false, "1, 2", []int16{1, 2})) || row == digest("1\n2") || row == digest("1,3") {
		t.Error("the digest should follow the shape and the values alone")
	}
}

// checkMatrix checks that any text gives an error or a sound matrix.
func checkMatrix(t *testing.T, text string) {
	m, err := ReadMatrix(strings.NewReader(text), "t.csv")
	if err != nil {
		return
	}
	for _, d := range m.Doubts {
		if other := m.Reread(d.Reading); len(other.Values) == 0 || len(other.Values) != other.Shape[0]*other.Shape[1] {
			t.Fatalf("the other reading has the shape %v and the values %v", other.Shape, other.Values)
		}
	}
	stored := 1
	for _, size := range m.Shape {
		stored *= size
	}
	if m.Sparse() {
		stored = int(m.RowStart[m.Shape[0]])
		for i := range min(m.Shape[0], 1000) {
			if row := m.Column[m.RowStart[i]:m.RowStart[i+1]]; !slices.IsSorted(row) || len(row) > 0 && int(row[len(row)-1]) >= m.Shape[1] {
				t.Fatalf("row %d has the columns %v", i, row)
			}
		}
	}
	if len(m.Values) != stored || !allFinite(m.Values) {
		t.Fatalf("shape %v has the values %v", m.Shape, m.Values)
	}
}

func addSeeds(f *testing.F, cases [][2]string) {
	for _, c := range cases {
		f.Add(c[0])
	}
}

func FuzzMatrixMarket(f *testing.F) {
	addSeeds(f, marketCases)
	f.Fuzz(checkMatrix)
}

func FuzzNpy(f *testing.F) {
	addSeeds(f, npyCases)
	f.Fuzz(checkMatrix)
}

func BenchmarkSmallMatrix(b *testing.B) {
	text := randomText(50, 50, 5, false)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := ReadMatrix(bytes.NewReader(text), "t.csv"); err != nil {
			b.Fatal(err)
		}
	}
}
